"""Lists of words, as the checks write them."""

import re

_WORD_START = re.compile(r"\\b(\w)(?![?*+{])")


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(choices: str, then: str = "") -> re.Pattern[str]:
    """`re` skips ahead only to choices that start with a letter, so a leading `\\b` is tested after that letter."""
    return re.compile("(?:" + _WORD_START.sub(r"\1(?<!\\w\1)", choices) + ")" + then)
