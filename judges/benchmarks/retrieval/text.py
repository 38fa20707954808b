"""How tools and queries become words and tokens."""

import re
import unicodedata

import Stemmer

from spanjudge.collectors.turn import ToolDefinition
from spanjudge.judges.benchmarks.retrieval.protocol import Tool
from spanjudge.judges.reference.retrieval import tokens_to_offer

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Chinese and Japanese have no spaces, so each character is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_STOP_WORDS = re.compile(
    "a|an|the|this|that|these|those|and|or|but|if|so|as|of|to|in|on|at|by|for|with|from|into|about"
    "|am|is|are|was|were|be|been|do|does|did|have|has|had|can|could|will|would|should|please"
    "|i|me|my|we|us|our|you|your|it|its|they|them|their|there|what|which|how|s|t|m|d|ll|re|ve"
)
_STEMMER = Stemmer.Stemmer("english")


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning."""
    words = _WORD.findall(_CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).casefold())
    return [_STEMMER.stemWord(word) for word in words if not _STOP_WORDS.fullmatch(word)]


def summary(tool: Tool) -> str:
    """What every strategy knows of a tool: its name as words, and its description."""
    return f"{_CAMEL_HUMP.sub(' ', tool.name).replace('_', ' ')}: {tool.description}"


def tokens(tool: Tool) -> int:
    """What it costs to offer a tool to a model, by the estimate that `tool_retrieval` uses in production."""
    return tokens_to_offer(ToolDefinition(tool.name, tool.description, dict(tool.parameters)))
