"""Gathers the records of some files into traces."""

import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from spanjudge.collectors.assembly import Assembler, AssemblySettings
from spanjudge.collectors.files.paths import batches_by_file
from spanjudge.collectors.otlp.decode import decode
from spanjudge.collectors.span import Trace


def read_traces(paths: Iterable[Path | str]) -> Iterator[Trace]:
    """A trace may be spread over several files. They come file by file, and within a file by when they began."""
    # The daemon's own assembler, with time standing still until all is read.
    assembler = Assembler(AssemblySettings())
    assembler.room = sys.maxsize
    files: dict[Path, int] = {}
    first_file: dict[str, int] = {}
    for file, batch in batches_by_file(paths):
        number = files.setdefault(file, len(files))
        records = decode(batch.signal, batch.body)
        for record in records:
            first_file.setdefault(record.trace_id, number)
        assembler.add(records, offset=0, now=0.0)
    traces = []
    while closed := assembler.close_one(math.inf):
        traces.append(closed.trace)
    yield from sorted(traces, key=lambda trace: (first_file[trace.trace_id], _beginning(trace), trace.trace_id))


def _beginning(trace: Trace) -> int:
    return min((span.start_ns for span in trace.spans.values()), default=0)
