from typing import Any

from spanjudge.judges.checks.wording import excerpt


def quoted(value: Any) -> str:
    """Short enough for a reason, with text told apart from the number or flag that it may spell."""
    return f'"{excerpt(value)}"' if isinstance(value, str) else excerpt(value)
