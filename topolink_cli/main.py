"""The `topolink` command. Each command imports what it needs when it runs, so that help is instant."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import typer

from topolink import progress

from . import air, bench, evaluate, paper, send, serve, train, up
from . import complex as complexes
from .errors import complain, explain

_EXTRAS = {
    "torch": "train",
    "huggingface_hub": "train",
    "onnx": "train",
    "onnxscript": "train",
    "matplotlib": "evaluate",
    "pytorch_msssim": "evaluate",
    "lpips": "evaluate",
    "sstv": "evaluate",
}

app = typer.Typer(
    help="Images over a noisy radio channel, with a learned codec and HARQ.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(send.send)
app.command()(air.transmit)
app.command()(air.receive)
app.command()(up.up)
app.add_typer(serve.app, name="serve")
app.command()(train.train)
app.command()(train.export)
app.command()(evaluate.evaluate)
app.command()(bench.bench)
app.add_typer(paper.app, name="paper")
app.add_typer(complexes.app, name="complex")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command; whatever a user can get wrong ends as one line and a status above 0."""
    # Read as numpy loads. Idle BLAS threads would spin for 0.1 s, on cores that the next stage needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        with _progress(sys.argv[1:] if arguments is None else arguments):
            return app(arguments, "topolink", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        return _fail(f"this command needs {error.name}: install topolink as '.[{_EXTRAS[error.name]}]'")
    except (ValueError, OSError, MemoryError) as error:
        return _fail(explain(error))


@contextmanager
def _progress(arguments: Sequence[str]) -> Iterator[None]:
    """Services keep a log in its place, and of the processes of `torchrun` only the first shows it."""
    if not arguments or arguments[0] in ("up", "serve") or os.environ.get("RANK", "0") != "0":
        yield
        return
    with progress.shown(), progress.task(f"topolink {arguments[0]}"):
        yield


def _fail(message: str, status: int = 1) -> int:
    if message:
        complain(message)
    return status
