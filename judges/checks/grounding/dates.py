"""Reads dates and times of day, however they are spelt."""

import re

from spanjudge.judges.checks.grounding.values import Date, Day, Time

MINUTES_A_DAY = 24 * 60

# English, German, Dutch, French, Spanish, Portuguese, Italian, Polish, Turkish, Russian, Arabic and Hindi.
_MONTH_NAMES = (
    "january jan januar jänner januari janvier janv enero ene janeiro gennaio stycznia ocak января يناير जनवरी",
    "february feb februar februari février févr febrero fevereiro febbraio lutego şubat февраля فبراير फ़रवरी फरवरी",
    "march mar märz maart mars marzo março marca mart марта مارس मार्च",
    "april apr avril avr abril abr aprile kwietnia nisan апреля أبريل अप्रैल",
    "may mai mei mayo maio maggio maja mayıs мая مايو मई",
    "june jun juni juin junio junho giugno czerwca haziran июня يونيو जून",
    "july jul juli juillet juil julio julho luglio lipca temmuz июля يوليو जुलाई",
    "august aug augustus août agosto sierpnia ağustos августа أغسطس अगस्त",
    "september sep sept septembre septiembre setembro settembre września eylül сентября سبتمبر सितंबर",
    "october oct oktober okt octobre octubre outubro ottobre października ekim октября أكتوبر अक्टूबर",
    "november nov novembre noviembre novembro listopada kasım ноября نوفمبر नवंबर",
    "december dec dezember dez décembre déc diciembre dic dezembro dicembre grudnia aralık декабря ديسمبر दिसंबर",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_ORDINAL = r"(?:st|nd|rd|th|er|º|°)?"
_UNTIL = rf"(?: ?(?:[-–—&/]|to|and|or|through|bis|au|al) ?(?P<last>\d\d?){_ORDINAL}(?![\d:]| ?[ap]\.?m\b|[.,]\d))?"
_YEAR = r"(?:(?:, ?| )(?:de |of )?(?P<year>(?:19|2[01])\d\d)(?!\d))?"
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d|[-.]\d{3})")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\w]|[-./]\d)")
_EAST_ASIAN = re.compile(r"(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일号]")
_DAY_FIRST = re.compile(
    rf"(?P<day>\d\d?+)(?!\.?\d|,){_ORDINAL}\.?{_UNTIL}\.?[ -]?(?:of |de )?(?P<month>[^\s\d.,;:!?()*\"'/|-]{{3,12}})\.?"
    r"(?:,?[ -]?(?:de )?(?P<year>(?:19|2[01])\d\d)(?!\d)|[ -]'?[2-9]\d(?![\w:]|[.,]\d))?",
    re.IGNORECASE,
)
_AFTER_MONTH = re.compile(rf"(?P<day>\d\d?){_ORDINAL}(?![\w:%]|[.,]\d{{1,3}}\b){_UNTIL}{_YEAR}", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"\b([A-Za-z]{3,9}+)(?:\.? |\.)(?:the )?\Z")
_NUMBERED_DATE = re.compile(r"\d\d?\. [A-Za-z]+\.? \d\d?\b(?![:.]\d)")
"""`2. January 22` is the second of a list."""
_MAY_AS_VERB = re.compile(r"may (?!at |to |and |for |from |in )[a-z]")
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?P<seconds>:\d\d(?:[.,]\d{1,9})?)?(?!\d)"
    r"|[.h](?P<dotted>\d\d)(?:(?<=h\d\d)(?=(?:m|min)?\b)|(?= ?(?:[ap]\.?m\b|Uhr|uur)))"
    r"|[時点시] ?(?:(?P<eastern>\d\d?)[分분]|(?P<half>半))?(?![間간\d])"
    r"|(?=[ \u202f\xa0]?(?:[ap]\.?m\b|Uhr|uur|o.clock)))"
    r"(?:[ \u202f\xa0]?(?P<meridiem>[ap])(?:m\b|\.m\b\.?))?"
    r"(?P<zone>(?-i:Z\b| ?\(?(?:UTC|GMT|[ECMP][SD]?T|CES?T|BST|IST|JST|AE[SD]T)\b)| ?\+\d\d:?\d\d"
    r"|(?(seconds)-(?:0\d|1[0-2]):?[03]0(?![:\d])|(?!)))?",
    re.IGNORECASE,
)


def read_day(text: str, at: int) -> Day | None:
    """The date whose first digit is at `at`. Of a span like `May 19-21`, both ends are readings."""
    if match := _YEAR_FIRST.match(text, at):
        return _day(at, match.end(), Date(int(match[1]), int(match[3]), int(match[4])))
    if match := _YEAR_LAST.match(text, at):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        if year < 100 and match[2] != "/" and len(match[0]) < 8:
            return None  # A version, like 3.11.12.
        year += 0 if year >= 100 else 2000 if year < 50 else 1900
        return _day(at, match.end(), Date(year, first, second), Date(year, second, first))
    if not text.isascii() and (match := _EAST_ASIAN.match(text, at)):
        return _day(at, match.end(), Date(int(match[1]) if match[1] else None, int(match[2]), int(match[3])))
    if (match := _DAY_FIRST.match(text, at)) and (month := MONTHS.get(match["month"].lower())):
        is_none = _MAY_AS_VERB.match(text, match.start("month")) or _NUMBERED_DATE.match(text, at)
        return None if is_none else _named(at, match, month)
    word = text[at - 1] in " ." and _WORD_BEFORE.search(text, at - 16, at)
    if word and (month := MONTHS.get(word[1].lower())) and (match := _AFTER_MONTH.match(text, at)):
        return _named(word.start(), match, month)
    return None


def read_time(text: str, at: int) -> Time | None:
    if not (match := _TIME.match(text, at)):
        return None
    hour = int(match["hour"])
    minute = 30 if match["half"] else int(match["minute"] or match["dotted"] or match["eastern"] or 0)
    if hour > 24 or minute > 59:
        return None
    hours = [hour]
    if match["meridiem"] and hour <= 12:
        hours = [hour % 12 + (12 if match["meridiem"] in "pP" else 0)]
    elif 0 < hour <= 12 and not match["hour"].startswith("0") and not match["seconds"]:
        hours.append(hour + 12)
    return Time(at, match.end(), tuple((each * 60 + minute) % MINUTES_A_DAY for each in hours), bool(match["zone"]))


def _named(start: int, match: re.Match[str], month: int) -> Day | None:
    year = int(match["year"]) if match["year"] else None
    end = match.end() - match[0].endswith(".")
    return _day(start, end, *[Date(year, month, int(day)) for day in match.group("day", "last") if day])


def _day(start: int, end: int, *dates: Date) -> Day | None:
    valid = [d for d in dates if 1 <= d.month <= 12 and 1 <= d.day <= 31 and 1000 <= (d.year or 2000) < 2200]
    return Day(start, end, tuple(valid)) if valid else None
