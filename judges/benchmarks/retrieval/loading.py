"""Finds the benchmark that a user names, and draws what is scored from it."""

import pkgutil
import random
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from spanjudge.collectors.errors import InputError
from spanjudge.judges.benchmarks.retrieval.folder import BUNDLED, Folder
from spanjudge.judges.benchmarks.retrieval.gorilla import Gorilla
from spanjudge.judges.benchmarks.retrieval.protocol import Benchmark, Case, Tool
from spanjudge.judges.benchmarks.retrieval.toolbench import ToolBench

MAX_TOOLS = 2000
MAX_CASES = 500


@dataclass(frozen=True)
class Sample:
    tools: list[Tool]
    cases: list[Case]
    examples: list[Case]
    left_out: dict[str, int]
    """How many of what, where there were any."""


def find_benchmark(name: str) -> Benchmark:
    if name == "bundled":
        return Folder(BUNDLED)
    root = Path(name)
    if (root / "tools.json").exists():
        return Folder(root)
    if (root / "data/apibench").is_dir():
        return Gorilla(root)
    for data in (root / "data", root):
        if (data / "toolenv/tools").is_dir():
            return ToolBench(data)
    if ":" in name and not root.exists():
        return _users_own(name)
    raise InputError(
        f"{name}: not a folder with tools.json, data/apibench (Gorilla) or data/toolenv/tools (ToolBench), "
        "nor 'bundled' or MODULE:CLASS"
    )


def _users_own(name: str) -> Benchmark:
    sys.path.append(str(Path.cwd()))  # A console script, unlike `python -m`, does not look here.
    try:
        found = pkgutil.resolve_name(name)
        benchmark = found() if callable(found) else found
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"can't load the benchmark {name}: {error}") from error
    if not isinstance(benchmark, Benchmark):
        raise InputError(f"{name} is not a benchmark: it needs the methods tools, cases and examples")
    return benchmark


def default_caps(benchmark: Benchmark) -> tuple[int, int]:
    """The most tools and the most cases; 0 is no cap."""
    return (MAX_TOOLS, MAX_CASES) if isinstance(benchmark, Gorilla | ToolBench) else (0, 0)


def draw(
    benchmark: Benchmark, seed: int, max_tools: int = 0, max_cases: int = 0, training: Iterable[Case] | None = None
) -> Sample:
    """Draws cases at random, keeps their right tools, and fills up with other tools at random."""
    tools, cases = list(benchmark.tools()), list(benchmark.cases())
    examples = list(benchmark.examples() if training is None else training)
    known = _unique_ids(tools)
    if isinstance(benchmark, Gorilla | ToolBench):
        # Public data names some tools that it does not hold. In a user's own, that is a mistake to mend.
        cases = [Case(case.query, _among(known, case), case.metadata) for case in cases]
    else:
        _check_labels(cases, known)
    _check_labels(examples, known)
    usable = [case for case in cases if case.expected_tool_ids and case.query.strip()]

    chance = random.Random(seed)
    scored, kept = _draw_cases(usable, chance, max_tools or len(tools), max_cases or len(usable))
    if not scored:
        cause = f"within {max_tools} tools" if usable else "with a query and a known tool"
        raise InputError(f"the benchmark has no case {cause}")
    others = [tool.id for tool in tools if tool.id not in kept]
    kept.update(chance.sample(others, min(len(others), (max_tools or len(tools)) - len(kept))))

    queries = {_wording(case) for case in scored}
    unseen = [example for example in examples if _wording(example) not in queries]
    left_out = {
        "cases without a query or a known tool": len(cases) - len(usable),
        "cases over the caps": len(usable) - len(scored),
        "tools over the cap": len(tools) - len(kept),
        "examples that repeat a scored case": len(examples) - len(unseen),
    }
    return Sample(
        tools=[tool for tool in tools if tool.id in kept],
        cases=scored,
        examples=[Case(example.query, ids) for example in unseen if (ids := _among(kept, example))],
        left_out={what: count for what, count in left_out.items() if count},
    )


def _draw_cases(
    cases: Sequence[Case], chance: random.Random, max_tools: int, max_cases: int
) -> tuple[list[Case], set[str]]:
    drawn: list[int] = []
    needed: set[str] = set()
    for position in chance.sample(range(len(cases)), len(cases)):
        extra = set(cases[position].expected_tool_ids) - needed
        if len(drawn) < max_cases and len(needed) + len(extra) <= max_tools:
            drawn.append(position)
            needed |= extra
    return [cases[position] for position in sorted(drawn)], needed


def _unique_ids(tools: Sequence[Tool]) -> set[str]:
    counts = Counter(tool.id for tool in tools)
    for tool_id, count in counts.items():
        if count > 1:
            raise InputError(f"{count} tools are called {tool_id!r}; give each its own `id`")
    return set(counts)


def _check_labels(cases: Iterable[Case], known: set[str]) -> None:
    for case in cases:
        if unknown := sorted(set(case.expected_tool_ids) - known):
            raise InputError(f"the query {case.query[:80]!r} expects {unknown[0]!r}, which is not among the tools")


def _among(tool_ids: set[str], case: Case) -> list[str]:
    return [tool_id for tool_id in case.expected_tool_ids if tool_id in tool_ids]


def _wording(case: Case) -> str:
    return "".join(filter(str.isalnum, case.query.casefold()))
