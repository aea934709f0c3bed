"""Errors and notes as single lines on stderr."""

import typer


def complain(message: str) -> None:
    typer.echo(f"topolink: {' '.join(message.split())}", err=True)


def explain(error: Exception) -> str:
    return f"out of memory: {error}".removesuffix(": ") if isinstance(error, MemoryError) else str(error)
