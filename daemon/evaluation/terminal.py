"""What goes to a terminal beside the results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def printable(text: str) -> str:
    """Trace text on one line, with no character that could steer a terminal or break an XML file."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in " ".join(text.split()))


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def progress(task: str, total: int | None) -> Iterator[Callable[[], None]]:
    """A bar on standard error if that is a terminal. Yields the function that moves it on by one."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        line = bar.add_task(task, total=total)
        yield lambda: bar.advance(line)
