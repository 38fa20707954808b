"""A validated export request."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, Self

import msgspec

from spanjudge.collectors.otlp.from_json import from_json, signals_in
from spanjudge.collectors.otlp.from_protobuf import from_protobuf
from spanjudge.collectors.otlp.signals import LAYOUTS, Rejection, Signal

__all__ = ["Batch", "Rejection", "Signal"]

_NO_TRACE, _NO_SPAN = bytes(16), bytes(8)
_EXPLANATIONS: dict[str, str] = {
    Rejection.BAD_TRACE_ID: "a trace id must be 16 bytes, not all zero",
    Rejection.BAD_SPAN_ID: "a span or parent id must be 8 bytes, and a span id not all zero",
    Rejection.MALFORMED: "not a record of this signal, or a field has the wrong type",
    Rejection.WRONG_SIGNAL: "spans go to /v1/traces, and log records to /v1/logs",
}


class Batch(msgspec.Struct, frozen=True):
    """Both constructors raise `InputError` for what is no request at all."""

    signal: Signal
    body: bytes
    """OTLP protobuf that holds only good records."""
    count: int
    """The spans or log records in `body`."""
    rejected: dict[str, int] = {}
    """How many were left out, by `Rejection`."""

    @classmethod
    def from_protobuf(cls, signal: Signal, body: bytes) -> Self:
        rejected: Counter[str] = Counter()
        request, body = from_protobuf(signal, body, rejected)
        count = _keep_valid(signal, request, rejected)
        return cls(signal, request.SerializeToString() if rejected else body, count, dict(rejected))

    @classmethod
    def from_json(cls, signal: Signal, document: Any) -> Self:
        """`document` is decoded OTLP/JSON."""
        rejected: Counter[str] = Counter()
        request = from_json(signal, document, rejected)
        count = _keep_valid(signal, request, rejected)
        for other in set(signals_in(document)) - {signal}:
            if strays := sum(map(len, _record_lists(other, from_json(other, document, rejected)))):
                rejected[Rejection.WRONG_SIGNAL] += strays
        return cls(signal, request.SerializeToString(), count, dict(rejected))

    @property
    def faulty(self) -> int:
        """The rejected records that their sender should hear of."""
        return sum(count for reason, count in self.rejected.items() if reason in _EXPLANATIONS)

    @property
    def complaint(self) -> str:
        """Why those were rejected."""
        found = ((reason, self.rejected.get(reason), why) for reason, why in _EXPLANATIONS.items())
        return "; ".join(f"{count} {reason} ({why})" for reason, count, why in found if count)

    def split(self, partitions: int) -> list[tuple[int, bytes]]:
        """A request for each partition that has records. A trace's partition is the same in every process."""
        if not self.count:
            return []
        if partitions == 1:
            return [(0, self.body)]
        layout = LAYOUTS[self.signal]
        parts: dict[int, Any] = defaultdict(layout.request)
        for resource in layout.resources(layout.request.FromString(self.body)):
            copies: dict[int, Any] = {}
            for scope in layout.scopes(resource):
                shares = defaultdict(list)
                for record in layout.records(scope):
                    shares[zlib.crc32(record.trace_id) % partitions].append(record)
                for number, records in shares.items():
                    if number not in copies:
                        copies[number] = layout.resources(parts[number]).add(resource=resource.resource)
                    layout.records(layout.scopes(copies[number]).add(scope=scope.scope)).extend(records)
        return [(number, parts[number].SerializeToString()) for number in sorted(parts)]


def _record_lists(signal: Signal, request: Any) -> list[Any]:
    layout = LAYOUTS[signal]
    return [layout.records(scope) for resource in layout.resources(request) for scope in layout.scopes(resource)]


def _keep_valid(signal: Signal, request: Any, rejected: Counter[str]) -> int:
    """Removes the records that have a fault, and returns how many are left."""
    fault_of: Callable[[Any], Rejection | None] = _span_fault if signal is Signal.TRACES else _log_fault
    count = 0
    for records in _record_lists(signal, request):
        faults = list(map(fault_of, records))
        if any(faults):
            rejected.update(filter(None, faults))
            kept = [record for record, fault in zip(records, faults, strict=True) if not fault]
            del records[:]
            records.extend(kept)
        count += len(records)
    return count


def _span_fault(span: Any) -> Rejection | None:
    if len(trace_id := span.trace_id) != 16 or trace_id == _NO_TRACE:
        return Rejection.BAD_TRACE_ID
    if len(span_id := span.span_id) != 8 or span_id == _NO_SPAN or len(span.parent_span_id) not in (0, 8):
        return Rejection.BAD_SPAN_ID
    return None


def _log_fault(record: Any) -> Rejection | None:
    if record.trace_id in (b"", _NO_TRACE):
        return Rejection.UNTRACED_LOG
    if len(record.trace_id) != 16:
        return Rejection.BAD_TRACE_ID
    return None if len(record.span_id) in (0, 8) else Rejection.BAD_SPAN_ID
