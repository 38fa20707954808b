"""The three sources of settings, each as nested values that remember where they were written."""

import difflib
import os
import re
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

import yaml
from pydantic import BaseModel, SecretStr

from spanjudge.daemon.config.settings import Settings
from spanjudge.daemon.errors import UserError

Place = tuple[str | int, ...]
PREFIX = "SPANJUDGE_"
SHORT_FORMS: dict[str, Place] = {
    "judge_model": ("model", "name"),
    "sample_rate": ("sampling", "rate"),
    "kafka": ("kafka", "brokers"),
}
"""Flags whose setting lies in a section. The flag's own name works in the file and the environment too."""
_JSON_START = re.compile(r'\s*(\{|\[\s*["{\]])')
"""Not every bracket, since an IPv6 address or a pattern may begin with one."""


@dataclass
class Layers:
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Place, str] = field(default_factory=dict)

    def describe(self, place: Place) -> str:
        """Where a setting was written, and its name unless the flag or variable is that name already."""
        written = place
        while written and written not in self.origins:
            written = written[:-1]
        origin = self.origins.get(written, "the configuration")
        if origin.startswith(("--", PREFIX)):
            spelled = tuple(origin.removeprefix("--").removeprefix(PREFIX).lower().replace("-", "_").split("__"))
            if (place[:-1] if isinstance(place[-1], int) else place) in (spelled, SHORT_FORMS.get(spelled[0])):
                return origin
        return f"{origin}: {'.'.join(map(str, place))}"

    def add_file(self, file: Path) -> None:
        try:
            # From bytes, so that YAML itself deals with byte-order marks and UTF-16.
            text = file.read_bytes()
            root, values = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text)
            lines = dict(_lines(root, (), file))
        except OSError as error:
            raise UserError(f"{file}: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            # Not the error's own text, which quotes the line and so perhaps a secret.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise UserError(f"{file}:{line}: not valid YAML: {error.problem}") from None
        except (yaml.YAMLError, RecursionError, ValueError):
            raise UserError(f"{file}: not valid YAML; save it as UTF-8 text") from None
        if not isinstance(values or {}, dict):
            raise UserError(f"{file}:1: expected settings, like `sample_rate: 0.1`")
        self.origins.update(lines)
        for key, value in (values or {}).items():
            self._put((str(key),), value, lines.get((str(key),), str(file)))

    def add_environment(self) -> None:
        for variable, text in sorted(os.environ.items()):
            if not variable.startswith(PREFIX) or variable == f"{PREFIX}CONFIG" or not text:
                continue
            place = tuple(variable.removeprefix(PREFIX).lower().split("__"))
            # Kubernetes makes variables such as SPANJUDGE_PORT for a service of that name: only a near miss is a typo.
            if len(place) > 1 or difflib.get_close_matches(place[0], [*Settings.model_fields, *SHORT_FORMS], 1, 0.85):
                self._put(place, _from_text(text, place, variable), variable)

    def add_flags(self, flags: Mapping[str, Any], within: Place = ()) -> None:
        for name, value in flags.items():
            place = (*within, name)
            if isinstance(value, Mapping):
                self.add_flags(value, place)
            elif value is not None:
                short = next((flag for flag, long in SHORT_FORMS.items() if long == place), name)
                self._put(place, value, f"--{short.replace('_', '-')}")

    def _put(self, place: Place, value: Any, origin: str) -> None:
        if len(place) == 1 and not isinstance(value, dict):
            place = SHORT_FORMS.get(str(place[0]), place)
        if value in (None, {}) and _is_section(annotation_at(place)):
            return  # A heading with nothing under it.
        if isinstance(value, dict) and value:
            self.origins.setdefault(place, origin)
            for key, inner in value.items():
                inside = (*place, str(key))
                self._put(inside, inner, origin if origin.startswith(PREFIX) else self.origins.get(inside, origin))
            return
        if isinstance(value, str) and typing.get_origin(annotation_at(place)) is list:
            value = [part.strip() for part in value.split(",") if part.strip()]
        section = self.values
        for key in map(str, place[:-1]):
            if not isinstance(section.get(key), dict):
                section[key] = {}
            section = section[key]
        if str(place[-1]) in section:  # The lines of a list that is replaced are not to blame for the new one.
            self.origins = {known: line for known, line in self.origins.items() if known[: len(place)] != place}
        section[str(place[-1])] = value
        self.origins[place] = origin


def _is_section(annotation: Any) -> TypeGuard[type[BaseModel]]:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def section_in(annotation: Any) -> type[BaseModel] | None:
    """The section that a field holds, alone or in a list, a map or an optional."""
    if _is_section(annotation):
        return annotation
    return next(filter(None, map(section_in, typing.get_args(annotation))), None)


def annotation_at(place: Place) -> Any:
    annotation: Any = Settings
    for key in place:
        if typing.get_origin(annotation) in (list, dict):
            annotation = typing.get_args(annotation)[-1]
        elif (section := section_in(annotation)) and key in section.model_fields:
            annotation = section.model_fields[str(key)].annotation
        else:
            return None
    return annotation


def _from_text(text: str, place: Place, variable: str) -> Any:
    if text == "null":
        return None
    if not _JSON_START.match(text) or annotation_at(place) == SecretStr | None:
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise UserError(f"{variable}: not valid JSON") from None


def _lines(node: yaml.Node | None, place: Place, file: Path) -> Iterator[tuple[Place, str]]:
    children: dict[str | int, tuple[int, yaml.Node]] = {}
    if isinstance(node, yaml.SequenceNode):
        children = {index: (item.start_mark.line, item) for index, item in enumerate(node.value)}
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            if key.value in children:  # YAML would silently keep the last.
                raise UserError(f"{file}:{key.start_mark.line + 1}: `{key.value}` is set twice")
            children[key.value] = key.start_mark.line, value
    for name, (line, child) in children.items():
        yield (*place, name), f"{file}:{line + 1}"
        yield from _lines(child, (*place, name), file)
