from collections.abc import Iterator
from contextlib import contextmanager

from spanjudge.collectors.errors import InputError


class NotTraces(InputError):
    """A file of some other kind, as opposed to a broken trace file. In a folder it is skipped."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Adds the place to an error's message."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from error
