"""Tells a text's language, and reads the text once for all the checks."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import NamedTuple

import yaml

from spanjudge.judges.checks.phrases.language import WORD_LISTS, Language, Lists
from spanjudge.judges.checks.phrases.text import lines, plain, shortened

_OTHER = "other"
"""Not a language: the common words of those that could be mistaken for one that is known."""
_SAMPLE = 400
_FEW_WORDS = 5
_MOST_READINGS = 400
"""Of sentences in one text, each in one language."""


class Sentence(NamedTuple):
    quote: str
    words: str
    language: Language
    found: frozenset[str]

    @property
    def asks(self) -> bool:
        return self.quote.rstrip("*_) ").endswith(("?", "？"))


class Reading:
    """What one text holds. `found` is quick, and says whether `sentences` is worth a look."""

    def __init__(self, text: str, book: "Phrasebook") -> None:
        self._text = text
        self._lines = lines(text)
        self.words = plain(self._lines)
        self.languages, self.sure = book.languages_of(self.words)
        """No languages for a text in an unknown one. A name or a number may be in any, and is not `sure`."""
        self.found: frozenset[str] = frozenset().union(*[language.find(self.words) for language in self.languages])

    @cached_property
    def sentences(self) -> list[Sentence]:
        """Those in the writer's own voice, once for each of the languages that the text may be in."""
        sentences: list[Sentence] = []
        end, left = 0, _MOST_READINGS
        for line, words in zip(self._lines.split("\n"), self.words[3:-2].split("$ ^ "), strict=True):
            start, end = end, end + len(line) + 1
            if not words:
                continue
            if (left := left - len(self.languages)) < 0:
                break
            quote, words = self._text[start:end].strip(), f" ^ {words}$ "
            readings = [Sentence(quote, words, language, language.find(words)) for language in self.languages]
            if any("quoting" in sentence.found for sentence in readings):
                break
            sentences += [sentence for sentence in readings if sentence.found] or readings[:1]
        return sentences

    @cached_property
    def statements(self) -> list[Sentence]:
        """Without the questions. "It is cancelled, anything else?" still states its first part."""
        statements = []
        for sentence in self.sentences:
            if not sentence.asks:
                statements.append(sentence)
            elif stated := sentence.words.rpartition(" , ")[0]:
                words = f"{stated} $ "
                statements.append(sentence._replace(words=words, found=sentence.language.find(words)))
        return statements


class Phrasebook:
    def __init__(self, added: Mapping[str, Lists]) -> None:
        """`added` is the setting `phrases`. Raises ValueError for a phrase that can't be used."""
        self._languages = {code: _extended(code, added.get(code, {})) for code in {**_shipped(), **added}}
        self._known = [language for code, language in self._languages.items() if code != _OTHER]
        new = [language.common for language in self._known if language.code not in _shipped()]
        self._languages[_OTHER].common -= frozenset().union(*new)
        self.english = self._languages["en"]
        self._digest = hashlib.sha256(json.dumps(added, sort_keys=True).encode()).hexdigest()[:8] if added else ""
        # The checks take a batch of turns one after the other, so a reading must outlast a batch.
        self._read = lru_cache(1024)(lambda text: Reading(text, self))

    def version(self, of_check: str) -> str:
        return f"{of_check}-{self._digest}" if self._digest else of_check

    def read(self, text: str) -> Reading:
        return self._read(shortened(text))

    def can_read(self, reading: Reading, beside: str | None) -> bool:
        """A text too short to show its language is taken to be in that of the text `beside` it."""
        if reading.sure or reading.found or not (reading.languages and beside):
            return bool(reading.languages)
        return bool(self.read(beside).languages)

    def languages_of(self, words: str) -> tuple[list[Language], bool]:
        """The languages with most of their common words in the text, and whether there were any such words."""
        sample = words[:_SAMPLE]
        tokens = set(sample.split())
        letters = set() if sample.isascii() else set(sample)
        scores = [len(language.common & (tokens if language.spaced else letters)) for language in self._known]
        best, other = max(scores), len(self._languages[_OTHER].common & tokens)
        if other > best or (not best and _has_language(tokens, letters)):
            return [], True
        likely = [language for language, score in zip(self._known, scores, strict=True) if score * 2 > best or not best]
        return likely, best > 0


def _has_language(tokens: set[str], letters: set[str]) -> bool:
    """More words than a name has, or a script that no known language uses."""
    return sum(map(str.isalpha, tokens)) > _FEW_WORDS or any(
        letter.isalpha() and letter >= "\u0250" and not "\u3000" <= letter <= "\u9fff" for letter in letters
    )


def phrasebook(added: Mapping[str, Lists] | None = None) -> Phrasebook:
    """The same one for the same phrases, so that they are compiled once and checks share their readings."""
    return _phrasebook(json.dumps(added or {}, sort_keys=True))


@lru_cache(4)
def _phrasebook(added: str) -> Phrasebook:
    return Phrasebook(json.loads(added))


@cache
def _shipped() -> dict[str, Lists]:
    found = {file.name: file for file in files(__package__).iterdir() if file.name.endswith(".yaml")}
    return {name.removesuffix(".yaml"): yaml.load(found[name].read_bytes(), yaml.CBaseLoader) for name in sorted(found)}


def _extended(code: str, added: Lists) -> Language:
    lists = dict(_shipped().get(code, {}))
    for name, phrases in added.items():
        lists[name] = [*lists.get(name, ()), *(each if name in WORD_LISTS else f"(?i:{each})" for each in phrases)]
    language = Language(code, lists)
    if not language.common:
        raise ValueError(f"{code}: a new language needs the list `common`, of words that tell it from others")
    for name, phrases in added.items():
        for phrase in () if name in WORD_LISTS else phrases:
            try:
                language.check(name, phrase)
            except ValueError as error:
                raise ValueError(f"{code}.{name}: {error}") from None
    return language
