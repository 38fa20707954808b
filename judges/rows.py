"""Reads records from JSON lines or CSV, as programs and spreadsheets save them. Each comes with its place."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanjudge.collectors.errors import InputError

Row = tuple[str, dict[str, Any]]

_SPACE = re.compile(r"\s*")


def read_text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8") from error


def json_rows(text: str, name: str) -> Iterator[Row]:
    """Objects one after another, or in a list."""
    decoder = json.JSONDecoder(strict=False)
    end, counted, line = 0, 0, 1
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}:{line}: not JSON: {getattr(error, 'msg', 'too large or deep')}") from error
        for row in value if isinstance(value, list) else [value]:
            if not isinstance(row, dict):
                raise InputError(f"{name}:{line}: expected a JSON object")
            yield f"{name}:{line}", row


def csv_rows(text: str, name: str, column: str) -> Iterator[Row]:
    """The rows under the first line that names `column`, whichever of the usual separators it uses."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            headings = next((names for row in reader if column in (names := [_heading(cell) for cell in row])), None)
            if headings is None:
                continue
            if repeated := [heading for heading in headings if heading and headings.count(heading) > 1]:
                raise InputError(f"{name}:{reader.line_num}: two columns are named {repeated[0]}")
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and [_heading(cell) for cell in cells] != headings:
                    yield f"{name}:{reader.line_num}", dict(zip(headings, cells, strict=False))
        except csv.Error as error:
            raise InputError(f"{name}:{reader.line_num}: {error}") from error
        return
    raise InputError(f"{name}: no column is named {column}")


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())
