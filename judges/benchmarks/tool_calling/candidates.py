"""The models to compare, as the command line names them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from spanjudge.collectors.errors import InputError

OPENAI_URL = "https://api.openai.com/v1"
HIGHEST_PORT = 65_535
_SPEC = re.compile(r"(?P<name>[^,]+?)(?:@(?P<url>https?://[^,]*))?(?:,(?P<variable>.*))?")
_URL = re.compile(r"https?://(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?(?:/[!-~]*)?")


@dataclass(frozen=True)
class Candidate:
    label: str
    model: str
    url: str
    key: str = field(repr=False)
    """Empty for a server that needs none."""


def parse_candidates(specs: Sequence[str]) -> list[Candidate]:
    candidates = [_candidate(number, spec) for number, spec in enumerate(specs, 1)]
    names = Counter(candidate.model for candidate in candidates)
    labelled = [
        replace(each, label=f"{each.model}@{each.url}") if names[each.model] > 1 else each for each in candidates
    ]
    if len({candidate.label for candidate in labelled}) < len(labelled):
        raise InputError("--model names the same model at the same endpoint twice")
    return labelled


def _candidate(number: int, spec: str) -> Candidate:
    """Errors never quote `spec`, into which someone may have pasted a key."""
    found = _SPEC.fullmatch(spec.strip())
    default_url = (os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL).rstrip("/")
    if not found or not _is_address(url := (found["url"] or default_url).rstrip("/")):
        raise InputError(f"--model {number}: expected a form like llama3@http://127.0.0.1:11434/v1, with no password")
    if re.search(r"@[\w.-]+:\d", found["name"]):
        raise InputError(f"--model {number}: the endpoint must start with http:// or https://")
    # OPENAI_API_KEY belongs to the default endpoint, and is sent to no other unasked.
    variable = found["variable"] or ("OPENAI_API_KEY" if url == default_url else "")
    key = os.environ.get(variable, "").strip()
    if not key and found["variable"]:
        raise InputError(
            f"--model {number}: the key's variable after the comma is not set (one --model for each model)"
        )
    if not key and url == OPENAI_URL:
        raise InputError(f"--model {number}: set OPENAI_API_KEY, or give an endpoint as NAME@URL")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"--model {number}: its key holds a character that no key has")
    return Candidate(found["name"], found["name"], url, key)


def _is_address(url: str) -> bool:
    import httpx2  # Slow to load, and `bench retrieval` and `--help` need none of it.

    try:
        return bool(_URL.fullmatch(url)) and (httpx2.URL(url).port or 0) <= HIGHEST_PORT
    except httpx2.InvalidURL:
        return False
