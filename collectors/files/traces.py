"""Gathers the records of some files into traces."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spanjudge.collectors.files.paths import batches_by_file
from spanjudge.collectors.otlp import limits
from spanjudge.collectors.otlp.decode import decode
from spanjudge.collectors.span import Span, Trace


def read_traces(paths: Iterable[Path | str]) -> Iterator[Trace]:
    """A trace may be spread over several files. They come file by file, and within a file by when they began."""
    traces: dict[str, Trace] = {}
    first_seen: dict[Path, list[Trace]] = {}
    for file, batch in batches_by_file(paths):
        for record in decode(batch.signal, batch.body):
            if (trace := traces.get(record.trace_id)) is None:
                trace = traces[record.trace_id] = Trace(record.trace_id)
                first_seen.setdefault(file, []).append(trace)
            if isinstance(record, Span):
                _add(trace, record)
            else:
                trace.logs.append(record)
    for group in first_seen.values():
        for trace in sorted(group, key=_beginning):
            trace.complete = _is_complete(trace)
            yield trace


def _add(trace: Trace, span: Span) -> None:
    if span.span_id in trace.spans:
        return
    # A root comes last, and says how the run ended, so one is let in past the limit.
    if len(trace.spans) < limits.SPANS_PER_TRACE + _is_root(span):
        trace.spans[span.span_id] = span
    else:
        trace.cut = True


def _is_root(span: Span) -> bool:
    return not span.parent_id or span.remote_parent


def _is_complete(trace: Trace) -> bool:
    spans = trace.spans.values()
    return any(map(_is_root, spans)) and all(_is_root(span) or span.parent_id in trace.spans for span in spans)


def _beginning(trace: Trace) -> tuple[int, str]:
    return min((span.start_ns for span in trace.spans.values()), default=0), trace.trace_id
