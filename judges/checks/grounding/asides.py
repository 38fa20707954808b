"""Tells a figure that reports on the evidence from one that the agent adds: advice, common knowledge, an estimate."""

import re
from collections.abc import Sequence

from spanjudge.judges.checks.grounding.amounts import HEDGE
from spanjudge.judges.checks.grounding.claims import Claim, words_of
from spanjudge.judges.checks.grounding.index import Figure, Index
from spanjudge.judges.checks.grounding.numerals import currencies_in
from spanjudge.judges.checks.grounding.scanning import scan
from spanjudge.judges.checks.grounding.values import Identifier, Number
from spanjudge.judges.checks.words import vocabulary

RIVAL = 3
"""A figure within this factor of the claim may be what it gets wrong."""

_ADVICE = re.compile(
    r"(?:^\W*(?:\d\W+)?|, |\b(?:please|then|and|so|just|you can|need to) )(?:turn|switch|toggle|use|set|charge|keep"
    r"|leave|let(?!'s| me)|allow|give|stay|take|bring|arrive|plan|budget|drink|avoid|check)\b"
    r"|^\W*(?:\d\W+)?[a-z]+ (?:it|them|the \w+|your \w+) (?:on|off|up|down|in|out|back)\b"
    r"|\b(?:wait|try|retry|hold|press|restart|reboot|unplug|aim for|consider|make sure|ensure|tip)\b"
    r"|\b(?:recommend(?! the)|suggest|advis|should(?! (?:be|arrive|receive|get|see|have))|(?:may|might|can|could) take"
    r"|needs? at least|warte|versuch|empf[eo]hl|esper[ae]\b|intent[ae]|recom[ie]+nd|attend[es]|patiente|essaye"
    r"|recommand|aguarde|tente\b)|建议|请等|稍等|待って|お待ち|おすすめ"
)
_COMMON_KNOWLEDGE = re.compile(
    r"\b(?:usual|typical|general|normal|standard (?!\w+ (?:is|costs))|common(?:ly)?\b|often|rule of thumb|guideline"
    r"|healthy|ideally|üblich|in der regel|suele|général|geralmente)|通常|一般|目安"
)
_LABELLED = re.compile(r"(?:\b(?:number|no|id|code|reference|order|ticket|ending)\b\W*(?:is|in|with)?\W*|#)\Z")
_PERSONAL = re.compile(r"\b(?:your|you have|will|we)\b")
_CONVERTED = re.compile(r"conver|equivalent|or so\b|exchange|estimat|umgerechnet|équiv|換算|折合|相当")
_FILLER = vocabulary("the and for you your are was has have with that this from please can get all its but not")


def is_aside(claim: Claim, number: Number, index: Index, nearby: Sequence[Number], asked: str, reports: bool) -> bool:
    """`asked` is the request and the tools' names. `reports` says that the answer gives other values rightly."""
    if number.unit in ("money", "cents"):
        return _is_in_another_currency(claim, number, index, nearby)
    if len(f"{number.readings[0].value:.15g}".replace(".", "").strip("0")) >= 5:
        return False  # Nobody knows so many digits by heart.
    if _LABELLED.search(claim.before().lower()):
        return False
    around = _stems(" ".join([*claim.before().split()[-3:], *claim.after().split()[:3]]))
    given = {reading.value for other in nearby for reading in other.readings}
    looked_up = [figure for figure in index.figures if figure.place.source.is_looked_up]
    unused = [figure for figure in looked_up if figure.value not in given]
    if any(_stems(unit) & (around | _stems(number.unit)) for unit in {figure.unit for figure in unused}):
        return False
    sentence = claim.sentence().lower()
    if _ADVICE.search(sentence) or _COMMON_KNOWLEDGE.search(sentence):
        return True
    if _is_of_this_case(sentence) or number.unit in {figure.unit for figure in looked_up} - {""}:
        return False
    return reports and not around & _stems(asked) and not any(_is_rival(number, figure) for figure in unused)


def _is_in_another_currency(claim: Claim, number: Number, index: Index, nearby: Sequence[Number]) -> bool:
    """A rough equivalent, at a rate that the model knows by itself."""
    before = claim.before(24)
    if not (HEDGE.search(before) or "(" in before[-5:] or _CONVERTED.search(claim.sentence().lower())):
        return False
    beside = {other.currency for other in nearby}
    shown = currencies_in(index.looked_up)
    return bool(number.currency not in shown and (shown | beside) - {number.currency, ""})


def _is_of_this_case(sentence: str) -> bool:
    return bool(_PERSONAL.search(sentence)) or any(isinstance(value, Identifier) for value in scan(sentence))


def _is_rival(number: Number, figure: Figure) -> bool:
    return any(value / RIVAL <= figure.value <= value * RIVAL for value, _ in number.readings)


def _stems(text: str) -> set[str]:
    words = words_of(text.replace("°", " temperature ").replace("%", " percent "))
    return {word.removesuffix("s")[:4] for word in words if len(word) > 2 and word not in _FILLER}
