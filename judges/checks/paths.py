"""Places in a JSON value."""

from collections.abc import Iterator
from typing import Any

MAX_DEPTH = 64

Steps = tuple[str | int, ...]


def leaves(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    if not isinstance(value, (dict, list)):
        yield steps, value
    elif len(steps) < MAX_DEPTH:
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(part, (dict, list)):
                yield from leaves(part, (*steps, step))
            else:
                yield (*steps, step), part


def path_of(steps: Steps) -> str:
    """Like `items[0].qty`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).removeprefix(".")


def field_of(steps: Steps) -> str | None:
    """The innermost name."""
    for step in reversed(steps):
        if isinstance(step, str):
            return step
    return None
