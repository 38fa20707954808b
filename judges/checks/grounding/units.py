"""Conversions into the unit that a number was written with."""

from collections.abc import Iterable, Iterator

from spanjudge.judges.checks.words import any_of

# For each dimension, the names of its units and their sizes.
_TIME = {"ms milliseconds": 1e-3, "s sec secs second seconds": 1, "m min mins minute minutes": 60} | {
    "h hr hrs hour hours": 3600,
    "day days night nights": 86_400,
    "week weeks": 604_800,
}
_DIMENSIONS: tuple[dict[str, float], ...] = (
    {"mm": 1e-3, "cm": 0.01, "m meters metres": 1, "km kilometers kilometres": 1e3}
    | {"inch inches": 0.0254, "ft feet foot": 0.3048, "mi mile miles": 1609.344},
    {"g grams": 1, "kg kilograms kilos": 1e3, "tons tonnes": 1e6, "oz ounces": 28.3495, "lb lbs pounds": 453.592},
    {"ml": 1, "l liters litres": 1e3, "gal gallons": 3785.41},
    {"m/s": 1, "km/h kph kmh": 1 / 3.6, "mph": 0.44704, "knots kt": 0.514444},
    _TIME,
    {"month months": 1, "year years": 12},
    {"bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"bytes": 1, "kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40},
    {"w": 1, "kw": 1e3, "mw": 1e6},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6},
    {"mhz": 1, "ghz": 1e3},
)
_TEMPERATURES = frozenset(("°", "°c", "°f", "c", "f", "degrees", "celsius", "fahrenheit", "grad"))

SECONDS = {name: size for names, size in _TIME.items() for name in names.split()}

_PERIODS = {
    "hour": any_of(r"\bh(?:our|r\b|eure|ora)|\bstunde|時間|小时"),
    "day": any_of(r"\bd(?:ay|ail|[ií]a)|\bnight|\btag|\btäglich|\bjour|日|天|泊"),
    "week": any_of(r"\bweek|\bfortnight|\bw[oö]che|\bsemaine|\bsemana|週|周"),
    "month": any_of(r"\bm(?:onth|o\b|onat|ois|[eê]s\b|ens[ua])|月"),
    "quarter": any_of(r"\bquarter|\bquartal|\btrimest"),
    "year": any_of(r"\byear|\byr\b|\ba(?:nnu|nnée|[ñn]o\b|nual)|\bj[aä]hr|\bpar an\b|年"),
}
_TIMES_IN: dict[tuple[str, str], tuple[float, ...]] = {
    ("hour", "day"): (24, 8),
    ("hour", "week"): (40, 168),
    ("hour", "month"): (720, 730, 160),
    ("hour", "year"): (8760, 2080),
    ("day", "week"): (7, 5, 14),
    ("day", "month"): (30, 31),
    ("day", "year"): (365,),
    ("week", "month"): (4, 52 / 12),
    ("week", "year"): (52,),
    ("month", "quarter"): (3,),
    ("month", "year"): (12,),
    ("quarter", "year"): (4,),
}


def period_factors(claimed: str, given: str) -> set[float]:
    """What turns a rate for a period that is `given` into one for a period that is `claimed`: 7 for day and week."""
    ours = {period for period, names in _PERIODS.items() if names.search(claimed)}
    if not ours:
        return set()
    theirs = ours | {period for period, names in _PERIODS.items() if names.search(given)}
    if len(theirs) == 1:
        theirs |= {"day", "month"} if theirs != {"day"} else set()  # Most rates are for one of these.
    pairs = (pair for pair in _TIMES_IN if theirs.issuperset(pair) and not ours.isdisjoint(pair))
    return {factor for pair in pairs for factor in _TIMES_IN[pair]}


def _factors() -> dict[str, list[float]]:
    factors: dict[str, list[float]] = {}
    for dimension in _DIMENSIONS:
        for names, own in dimension.items():
            for name in names.split():
                factors.setdefault(name, []).extend(size / own for size in dimension.values() if size != own)
    return factors


_FACTORS = _factors()


def converted(given: Iterable[float], unit: str) -> Iterator[list[float]]:
    """For each unit that the `given` values might be in, what they come to in `unit`, without the sign."""
    values = list(given) if unit in _TEMPERATURES or unit in _FACTORS else []
    if unit in _TEMPERATURES:
        yield [abs(value * 1.8 + 32) for value in values]
        yield [abs((value - 32) / 1.8) for value in values]
        yield [abs(result) for value in values for result in (value - 273.15, value * 1.8 - 459.67) if value > 200]
    for factor in _FACTORS.get(unit, ()):
        yield [abs(value) * factor for value in values]
