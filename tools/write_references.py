"""Writes the generated pages of docs/reference/ from the declarations: `make docs`."""

import ast
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from deploy.generate.alert import duration
from deploy.generate.rules import GROUPS
from deploy.generate.runbooks import RUNBOOKS
from spanjudge.daemon.cli import COMMANDS
from spanjudge.daemon.cli.app import build
from spanjudge.daemon.cli.process import RELOADED
from spanjudge.daemon.config.layers import section_in
from spanjudge.daemon.config.settings import Settings
from spanjudge.daemon.diagnosis import advice
from spanjudge.daemon.metrics import catalog

REFERENCE = Path(__file__).parents[1] / "docs/reference"
MARK = "<!-- The rest is written by `make docs`. -->\n"
SETTINGS_HEAD = "| Setting | Default | |\n|---|---|---|"
AGENT = ", ".join(catalog.AGENT)


def configuration() -> Iterator[str]:
    sections = {name: s for name, f in Settings.model_fields.items() if (s := section_in(f.annotation))}
    yield (
        f"`SIGHUP` reads the file again. These take effect at once: {_names(RELOADED)}. Any other change needs a "
        f"restart. A bad file leaves the old settings in force, and sets `{catalog.CONFIG_OK.name}` to 0.\n"
    )
    yield f"## Top level\n\n{SETTINGS_HEAD}"
    yield from (_row(name, Settings) for name in Settings.model_fields if name not in sections)
    for name, section in sections.items():
        about = _about(name, Settings)
        yield f"\n## `{name}`\n\n" + (f"A list. {about}\n\n" if about else "") + SETTINGS_HEAD
        yield from _rows(section, "")


def _rows(section: type[BaseModel], within: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        if not inner or _about(name, section):
            yield _row(name, section, within)
        if inner:
            default = field.get_default()
            step = "[]." if isinstance(default, list) else ".NAME." if isinstance(default, dict) else "."
            yield from _rows(inner, within + name + step)


def _row(name: str, section: type[BaseModel], within: str = "") -> str:
    field = section.model_fields[name]
    default = "required" if field.is_required() else _shown(field.get_default(call_default_factory=True))
    return f"| `{within}{name}` | {default} | {_cell(_about(name, section))} |"


def _about(name: str, section: type[BaseModel]) -> str:
    """The text under a setting's declaration. pydantic could read it, but would then do so at every start."""
    for owner in section.__mro__[: section.__mro__.index(BaseModel)]:
        for statement, below in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
            match statement, below:
                case ast.AnnAssign(target=ast.Name(id=found)), ast.Expr(ast.Constant(str(text))) if found == name:
                    return inspect.cleandoc(text)
    return section.model_fields[name].description or ""


def _shown(default: Any) -> str:
    if default is None or default in ([], {}) or isinstance(default, BaseModel):
        return ""
    plain = to_jsonable_python(int(default) if isinstance(default, float) and default.is_integer() else default)
    return "`" + json.dumps(plain).replace('"', "") + "`"


def metrics() -> Iterator[str]:
    for title, family in (("From the store", catalog.STORED), ("From each process", catalog.LIVE)):
        yield f"## {title}\n\n| Metric | Labels | |\n|---|---|---|"
        for metric in family:
            labels = ", ".join(metric.labels).replace(AGENT, "AGENT") + (", EXTRA" if metric.extra_labels else "")
            yield f"| `{metric.name}` | {labels} | {_cell(metric.help)} |"
        yield ""


def commands() -> Iterator[str]:
    return _commands(typer.main.get_command(build(COMMANDS)), "spanjudge")


def _commands(command: Any, name: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, inner in command.commands.items():
            yield from _commands(inner, f"{name} {word}")
        return
    context = typer.Context(command)
    yield f"## `{name}`\n\n{_cell(command.help)}\n\n| Takes | |\n|---|---|"
    for parameter in command.params:
        written, meaning = parameter.get_help_record(context)
        yield f"| `{_cell(written)}` | {_cell(meaning)} |"
    yield ""


def alerts() -> Iterator[str]:
    meanings = {runbook["name"]: runbook["meaning"] for runbook in RUNBOOKS}
    yield "| Alert | Severity | Fires after | Means |\n|---|---|---|---|"
    for alert in (alert for group in GROUPS for alert in group.alerts):
        link = f"[`{alert.name}`](../runbooks.md#{alert.name.lower()})"
        hold = duration(alert.hold_seconds) if alert.hold_seconds else ""
        yield f"| {link} | {alert.severity} | {hold} | {_cell(meanings[alert.name])} |"


def reasons() -> Iterator[str]:
    yield from _advice("Missing evidence", catalog.GAPS, advice.GAPS)
    yield from _advice("No verdict", catalog.UNJUDGED, advice.ABSTENTIONS)
    yield f"These mean that there was nothing to judge: {_names(advice.NO_FAULT)}.\n"
    yield from _advice("Traces without a turn", catalog.SKIPPED, advice.SKIPS)
    yield from _advice("Refused requests", catalog.REQUESTS_REFUSED, advice.REFUSALS)
    yield from _advice("Rejected records", catalog.RECORDS_REJECTED, advice.REJECTIONS)
    yield from _advice("Caps", catalog.CAPS_REACHED, advice.CAPS)


def _advice(title: str, metric: catalog.Metric, table: Mapping[str, advice.Advice]) -> Iterator[str]:
    yield f"## {title}\n\nCounted in `{metric.name}`.\n\n| Reason | Means | Cure |\n|---|---|---|"
    for shared in dict.fromkeys(table.values()):
        names = _names(reason for reason in table if table[reason] == shared)
        yield f"| {names} | {_cell(shared.meaning)} | {_cell(shared.cure)} |"
    yield ""


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


PAGES: dict[Path, Callable[[], Iterator[str]]] = {
    REFERENCE / f"{rows.__name__}.md": rows for rows in (alerts, commands, configuration, metrics, reasons)
}


def current(page: Path) -> str:
    introduction, _, _ = page.read_text(encoding="utf-8").partition(MARK)
    return introduction + MARK + "\n" + "\n".join(PAGES[page]()).rstrip() + "\n"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
