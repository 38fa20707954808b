"""What a call does to the world, and which tool it really calls."""

import contextlib
import re
from collections.abc import Mapping
from enum import Enum, auto
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any
from zlib import crc32

import msgspec

from spanjudge.collectors.turn import ToolCall, Turn
from spanjudge.judges.checks.words import vocabulary

_READING_VERBS = vocabulary(
    "get list search find read fetch lookup look retrieve check view show describe count calculate calc compute "
    "estimate compare analyze analyse summarize summarise explain extract parse validate verify inspect browse "
    "preview recommend suggest classify translate think is has can grep glob ls cat locate explore poll wait "
    "buscar obtener consultar listar obter suche suchen chercher rechercher"
)
_WRITING_VERBS = vocabulary(
    "create add insert append make send forward publish submit notify invite update edit modify change set put patch "
    "write save upload upsert replace rename move delete remove cancel revoke purge erase destroy terminate kill "
    "reserve reschedule pay buy sell withdraw assign unassign reassign approve reject grant enable disable activate "
    "deactivate suspend resume restart reboot reset register subscribe unsubscribe enroll renew upgrade downgrade "
    "apply escalate deploy provision install uninstall merge restore redeem unlock unblock freeze unfreeze resolve "
    "reopen initiate crear enviar cancelar eliminar actualizar reservar criar erstellen senden stornieren "
    "creer envoyer annuler supprimer"
)
_WRITING_IF_FIRST = vocabulary(
    "book order refund charge transfer issue place process post reply email mail message text sms comment schedule "
    "share return exchange purchase deposit credit close archive block lock mark tag record log file store ship "
    "start stop pause push commit copy confirm accept decline trigger dispatch drop clear turn toggle raise tweet wire"
)
"""Nouns as often as verbs: `refund_order` acts, and `order_status` does not."""
_WRITING_PAIRS = frozenset((("top", "up"), ("post", "message"), ("post", "comment")))
_READ_NOUNS = vocabulary(
    "status detail details info information history policy summary stats statistics getter reader finder query "
    "eligibility availability options quote price rate rates balance tracking"
)
_GENERIC_WORDS = vocabulary(
    "bash shell sh zsh powershell terminal cmd command commands sql sqlite python javascript js repl interpreter "
    "exec eval script sandbox computer browser playwright puppeteer http curl graphql"
)
_GENERIC_VERBS = vocabulary("execute run call invoke query request use interact start spawn launch")
_GENERIC_OBJECTS = vocabulary("code query tool function action api db database statement process cell request with")

_GATEWAY_VERBS = vocabulary("execute exec run call invoke use dispatch proxy gateway mcp")
_TOOL_KEYS = ("tool_name", "toolName", "tool", "tool_slug", "function_name", "function", "action_name", "name")
_ARGUMENT_KEYS = ("arguments", "params", "parameters", "args", "input", "tool_input", "tool_args", "tool_arguments")

_NAMESPACE = re.compile(r".*(?:[./:]|__)(?=.)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 200


class Effect(Enum):
    READS = auto()
    WRITES = auto()
    ANYTHING = auto()
    """A shell, SQL, a sub-agent: it may have done whatever is claimed, and is not known to have done anything."""
    UNKNOWN = auto()
    """Nothing says. Its name may still tell what it is about."""


class Action(msgspec.Struct, frozen=True, gc=False):
    """A call as its tool saw it, behind any gateway."""

    tool: str
    arguments: dict[str, Any] | None
    effect: Effect


class SideEffects:
    def __init__(self, declared: Mapping[str, bool]) -> None:
        """`declared` is the setting `side_effects`."""
        self._declared = declared

    def version(self, of_check: str) -> str:
        """The setting changes verdicts, so it is a part of the version of each check that uses it."""
        return f"{of_check}-{crc32(repr(self._declared).encode()):08x}" if self._declared else of_check

    def action(self, call: ToolCall, turn: Turn) -> Action:
        """For a call of the turn or of its history."""
        tool, arguments = behind_gateway(call)
        return Action(tool, arguments, self._effect(tool, call, turn))

    def _effect(self, tool: str, call: ToolCall, turn: Turn) -> Effect:
        for pattern, writes in self._declared.items():
            if fnmatchcase(tool, pattern):
                return Effect.WRITES if writes else Effect.READS
        by_name = Effect.ANYTHING if call.runner == "agent" else effect_by_name(tool[:_LONGEST_NAME])
        for definition in turn.tools or ():
            if definition.read_only is not None and definition.name == tool:
                if definition.read_only:
                    return Effect.READS
                # A shell is annotated as able to write, which says nothing of one command.
                return by_name if by_name is Effect.ANYTHING else Effect.WRITES
        return by_name


def behind_gateway(call: ToolCall) -> tuple[str, dict[str, Any] | None]:
    """The tool and arguments that a gateway such as `execute-tool` passes on, or else the call's own."""
    outer = call.arguments
    if not outer or not _may_be_gateway(call.name[:_LONGEST_NAME]):
        return call.name, outer
    key = next((key for key in _TOOL_KEYS if outer.get(key) and isinstance(outer[key], str)), None)
    if key is None:
        return call.name, outer
    inner = next((outer[key] for key in _ARGUMENT_KEYS if outer.get(key) is not None), None)
    if isinstance(inner, str):
        with contextlib.suppress(ValueError, RecursionError):
            inner = msgspec.json.decode(inner)
    return outer[key][:_LONGEST_NAME], inner if isinstance(inner, dict) else outer


@lru_cache(4096)
def name_words(name: str) -> tuple[str, ...]:
    """`crm.addCustomer` is `add` and `customer`: in lower case, and without the namespace."""
    return tuple(word.lower() for word in _WORD.findall(_NAMESPACE.sub("", name[:_LONGEST_NAME], count=1)))


@lru_cache(4096)
def _may_be_gateway(name: str) -> bool:
    words = set(name_words(name))
    return bool(words & _GATEWAY_VERBS) and ("tool" in words or words <= _GATEWAY_VERBS | _GENERIC_OBJECTS)


@lru_cache(4096)
def effect_by_name(name: str) -> Effect:
    words = name_words(name)
    if not words:
        return Effect.UNKNOWN
    verb = next((word for word in words if word in _READING_VERBS or word in _WRITING_VERBS), None)
    if words[:2] in (("check", "in"), ("check", "out")):
        return Effect.WRITES
    if verb in _READING_VERBS:
        also_writes = not {"and", "or"}.isdisjoint(words) and not _WRITING_VERBS.isdisjoint(words)
        return Effect.WRITES if also_writes else Effect.READS
    if verb:
        return Effect.WRITES
    if not _GENERIC_WORDS.isdisjoint(words) or (_GENERIC_VERBS | _GENERIC_OBJECTS).issuperset(words):
        return Effect.ANYTHING
    if words[:2] in _WRITING_PAIRS or words[1:] in _WRITING_PAIRS:
        return Effect.WRITES
    if words[-1] in _READ_NOUNS or words[0] == "query":
        return Effect.READS
    return Effect.WRITES if words[0] in _WRITING_IF_FIRST else Effect.UNKNOWN
