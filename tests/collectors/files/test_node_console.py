import pytest

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.files import read_traces_and_turns
from spanjudge.collectors.otlp.limits import CUT_MARK
from spanjudge.collectors.span import Event

DUMP = r"""Listening on 3000 {
{
  resource: { attributes: { 'service.name': 'shop' } },
  instrumentationScope: { name: 'ai', version: undefined, schemaUrl: undefined },
  traceId: 'b322188974533a136ecb67530c0ea82d',
  parentSpanContext: {
    spanId: '3075b2a53095a819',
    traceState: _TraceState { _internalState: Map(1) { 'ot' => 'th:8' } },
    isRemote: true
  },
  name: 'chat',
  id: 'feeb3ffc2c48e7c4',
  timestamp: 1798180176180000,
  duration: 59.5,
  attributes: {
    quotes: `It's "due": undefined, \\ \x1B 返却`,
    lines: 'one\n' +
      "it's two",
    long: 'abc'... 12 more characters,
    reasons: [ 'stop' ]
  },
  status: { code: 2, message: 'down' },
  events: [ { name: 'exception', attributes: { n: 1 }, time: [ 5, 6 ] } ],
  links: []
}
done
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "dump").write_bytes(text.encode(encoding))
    return list(read_traces_and_turns([tmp_path / "dump"]))


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16")])
def test_nodes_console_dump_is_read_among_other_output(tmp_path, newline, encoding):
    coloured = DUMP.replace("59.5", "\x1b[33m59.5\x1b[39m")
    (trace,) = read(tmp_path, coloured.replace("\n", newline), encoding)
    span = trace.spans["feeb3ffc2c48e7c4"]
    assert span.attributes == {
        "quotes": 'It\'s "due": undefined, \\ \x1b 返却',
        "lines": "one\nit's two",
        "long": f"abc{CUT_MARK}",
        "reasons": ["stop"],
    }
    assert (span.parent_id, span.remote_parent, span.error) == ("3075b2a53095a819", True, "down")
    assert (span.end_ns - span.start_ns, span.source.scope) == (59_500, "ai")
    assert span.events == (Event("exception", 5_000_000_006, {"n": 1}),)


@pytest.mark.parametrize(
    ("text", "cause"), [(DUMP[:-20], "line 2: .* cut short"), (DUMP.replace("[ 5, 6 ]", "[ 5"), "line 2: not a record")]
)
def test_a_broken_record_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
