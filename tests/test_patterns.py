"""Before 3.11.5, Python lets `(?:...)*+` keep what a failed last round had read. Debian 12 has 3.11.2."""

import gc
import importlib
import re
from re import _constants, _parser

from tests.support.places import ROOT

SAFE_TO_REPEAT = {_constants.ATOMIC_GROUP, _constants.ANY, _constants.IN, _constants.LITERAL, _constants.NOT_LITERAL}


def patterns():
    """Those that a module holds, by themselves or in a rule."""
    for package in ("collectors", "judges", "daemon"):
        for file in (ROOT / package).rglob("*.py"):
            if "re." in file.read_text():
                name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
                held = vars(importlib.import_module(f"spanjudge.{name}")).values()
                yield from (each for each in (*held, *gc.get_referents(*held)) if isinstance(each, re.Pattern))


def is_safe(node):
    if not isinstance(node, (tuple, list, _parser.SubPattern)):
        return True
    if len(node) == 2 and node[0] is _constants.POSSESSIVE_REPEAT:
        (first, _), *more = node[1][2]
        if more or first not in SAFE_TO_REPEAT:
            return False
    return all(map(is_safe, node))


def test_a_group_that_is_repeated_possessively_is_atomic():
    parsed = {each.pattern: _parser.parse(each.pattern, each.flags) for each in patterns()}
    assert len(parsed) > 100
    assert [pattern for pattern, tree in parsed.items() if not is_safe(tree)] == []


def test_the_check_tells_the_two_forms_apart():
    assert is_safe(_parser.parse("x|(a(?>b+c)*+)"))
    assert not is_safe(_parser.parse("x|(a(?:b+c)*+)"))
