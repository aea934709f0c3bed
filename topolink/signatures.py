"""Giving a function the link's options as keyword arguments."""

import inspect
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from .settings import Option, options_for


def with_link_options[**P, T](
    source: str, *arguments: Any, **keywords: Any
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """`with_options`, of those that apply to a kind of source."""
    return with_options(options_for(source), *arguments, **keywords)


def with_options[**P, T](
    options: Collection[Option],
    annotate: Callable[[Option], Any] = lambda option: Any,
    without: Collection[str] = (),
    unset: bool = False,
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Spell out a function's `**options` in its signature, for help texts and against misspelt names.

    With `unset` their defaults are left to the function.
    """

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(
                option.name,
                keyword,
                default=None if unset and option.written_as is not bool else option.default,
                annotation=annotate(option),
            )
            for option in options
            if option.name not in (*signature.parameters, *without)
        ]
        signature = signature.replace(parameters=[*own, *added])

        @wraps(function)
        def checked(*arguments: P.args, **keywords: P.kwargs) -> T:
            signature.bind(*arguments, **keywords)
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
        return checked

    return decorate
