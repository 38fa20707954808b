"""Writes the tables of docs/configuration.md and docs/metrics.md from the declarations: `make docs`."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from spanjudge.daemon.config.layers import section_in
from spanjudge.daemon.config.settings import Settings
from spanjudge.daemon.metrics import catalog

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- The rest is written by `make docs`. -->\n"
SETTINGS_HEAD = "| Setting | Default | |\n|---|---|---|"
AGENT = ", ".join(catalog.AGENT)


def configuration() -> Iterator[str]:
    sections = {name: s for name, f in Settings.model_fields.items() if (s := section_in(f.annotation))}
    yield f"## Top level\n\n{SETTINGS_HEAD}"
    yield from (_row(name, Settings) for name in Settings.model_fields if name not in sections)
    for name, section in sections.items():
        about = Settings.model_fields[name].description
        yield f"\n## `{name}`\n\n" + (f"A list. {about}\n\n" if about else "") + SETTINGS_HEAD
        yield from _rows(section, "")


def _rows(section: type[BaseModel], within: str) -> Iterator[str]:
    for name, field in section.model_fields.items():
        inner = section_in(field.annotation)
        if not inner or field.description:
            yield _row(name, section, within)
        if inner:
            default = field.get_default()
            step = "[]." if isinstance(default, list) else ".NAME." if isinstance(default, dict) else "."
            yield from _rows(inner, within + name + step)


def _row(name: str, section: type[BaseModel], within: str = "") -> str:
    field = section.model_fields[name]
    default = "required" if field.is_required() else _shown(field.get_default(call_default_factory=True))
    return f"| `{within}{name}` | {default} | {_cell(field.description or '')} |"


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


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


PAGES: dict[Path, Callable[[], Iterator[str]]] = {
    DOCS / "configuration.md": configuration,
    DOCS / "metrics.md": metrics,
}


def current(page: Path) -> str:
    introduction, _, _ = page.read_text(encoding="utf-8").partition(MARK)
    return introduction + MARK + "\n" + "\n".join(PAGES[page]()).rstrip() + "\n"


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(current(page), encoding="utf-8")
