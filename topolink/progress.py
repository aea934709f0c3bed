"""Progress bars on a terminal. Outside `shown`, and without a terminal, tasks cost nothing."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_S = 1.0  # shorter work shows nothing

_bars: "Progress | None" = None


@contextmanager
def shown() -> Iterator[None]:
    """Show the tasks that run meanwhile, and clear them at the end."""
    global _bars
    if _bars is not None or not sys.stderr.isatty():
        yield
        return
    try:
        with _new_bars() as _bars:
            yield
    finally:
        _bars = None


@contextmanager
def task(doing: str, total: float | None = None, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Yields the function that advances it. Without a total, its bar only pulses."""
    if (bars := _bars) is None:
        yield lambda amount: None
        return
    number = bars.add_task(doing, total=total, completed=int(done))
    try:
        yield partial(bars.advance, number)
    finally:
        bars.remove_task(number)


def track[Item](items: Iterable[Item], doing: str, total: int, done: int = 0) -> Iterator[Item]:
    with task(doing, total, done) as advance:
        for item in items:
            yield item
            advance(1)


def _new_bars() -> "Progress":
    import rich
    from rich import progress
    from rich.console import Console, RenderableType

    started, shared = time.monotonic(), sys.stdout.isatty()  # output to a pipe must stay there

    class Late(progress.Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            return super().get_renderables() if time.monotonic() - started > _QUIET_S else ()

    console = rich.get_console() if shared else Console(stderr=True)
    console.soft_wrap = True
    return Late(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=shared,
        refresh_per_second=4,
    )
