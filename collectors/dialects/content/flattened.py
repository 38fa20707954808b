"""Lists that are spread over many attributes, with keys like `llm.input_messages.3.message.role`."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

from spanjudge.collectors.span import Attributes

MAX_KEY_DEPTH = 12
LONGEST_CACHED_KEY = 200


def unflatten(attributes: Attributes, prefix: str) -> list[Any] | None:
    """The list that keys like `PREFIX3.role` spell, in numeric order. None if there are no such keys."""
    root: dict[str, Any] = {}
    lists = []
    for key in attributes:
        if prefix in key and (path := (_cached_path if len(key) <= LONGEST_CACHED_KEY else _path)(key, prefix)):
            node, (steps, leaf), value = root, path, attributes[key]
            for step, is_list in steps:
                if type(inner := node.get(step)) is not dict:
                    inner = node[step] = {}
                    if is_list:
                        lists.append((node, step))
                node = inner
            node.setdefault(leaf, value.copy() if type(value) is dict else value)
    for node, step in reversed(lists):
        node[step] = _in_order(node[step])
    return _in_order(root) or None


def _path(key: str, prefix: str) -> tuple[list[tuple[str, bool]], str] | None:
    """The steps to a value, each with whether it names a list, and the value's own name."""
    if not key.startswith(prefix):
        return None
    names = key.removeprefix(prefix).split(".", MAX_KEY_DEPTH)
    return [(name, inner.isdecimal()) for name, inner in pairwise(names)], names[-1]


_cached_path = lru_cache(maxsize=8192)(_path)


def _in_order(node: dict[str, Any]) -> list[Any]:
    indexes = [*filter(str.isdecimal, node)]
    if len(indexes) > 1:
        indexes.sort()
        indexes.sort(key=len)
    return [*map(node.__getitem__, indexes)]
