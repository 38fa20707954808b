"""Reads typed records from JSON and JSON Lines, and names the place of whatever is wrong."""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from spanjudge.collectors.errors import InputError

Record = TypeVar("Record")


def read_json(path: Path, shape: type[Record]) -> Record:
    return _decode(_text(path), shape, str(path))


def read_lines(path: Path, shape: type[Record]) -> dict[int, Record]:
    """The records by line number, from 1."""
    lines = enumerate(_text(path).split("\n"), 1)
    return {number: _decode(line, shape, f"{path}, line {number}") for number, line in lines if line.strip()}


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        return path.read_text(encoding)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _decode(text: str, shape: type[Record], place: str) -> Record:
    try:
        # Unlike msgspec, `json` reads the NaN and the half surrogate pairs that scraped data sets hold.
        return msgspec.convert(json.loads(text), shape)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not valid JSON: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: {error}") from error
