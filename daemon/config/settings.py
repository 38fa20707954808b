"""Every setting of the daemon. The reference in the docs is generated from here."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from spanjudge.collectors.assembly import AssemblySettings
from spanjudge.collectors.dialects.mapped import KeyMap
from spanjudge.collectors.otlp.settings import ReceiverSettings, TlsSettings
from spanjudge.collectors.turn import Turn
from spanjudge.daemon.config.incidents import IncidentSettings
from spanjudge.daemon.log.settings import KafkaSettings, LogSettings
from spanjudge.judges.feedback import FeedbackSettings
from spanjudge.judges.model.settings import ModelSettings
from spanjudge.judges.redaction import RedactionSettings
from spanjudge.judges.selectors import AgentSelector, Pattern, fits
from spanjudge.judges.settings import JudgeSettings

Role = Literal["receiver", "evaluator", "judge", "reporter"]
Share = Annotated[float, Field(ge=0, le=1)]


def split_address(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if "/" in host or not (host and port.isascii() and port.isdigit() and 0 < int(port) < 65536):
        raise ValueError("expected HOST:PORT, like 127.0.0.1:4317")
    return host.strip("[]"), int(port)


def reachable(address: str) -> str:
    """An address to connect to, from one that is listened on."""
    host, port = split_address(address)
    if host in ("0.0.0.0", "::"):
        host = "127.0.0.1"
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _address(address: str) -> str:
    split_address(address)
    return address


def _url(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", url):
        raise ValueError("expected an address that starts with http:// or https://, with no password in it")
    try:
        urlsplit(url)
    except ValueError:
        raise ValueError("expected an address with a valid host") from None
    return url.rstrip("/")


def _header(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()  # A secret that was read from a file ends in a newline.
    if not text.isprintable():
        raise ValueError("a header is one line of text")
    return SecretStr(text)


def label_name(attribute: str) -> str:
    return re.sub(r"[^a-zA-Z0-9_]", "_", attribute)


def _extra_labels(attributes: list[str]) -> list[str]:
    taken = {"service", "environment", "agent", "traffic", "judge", "result", "model"}
    taken |= {"job", "namespace", "instance", "pod"}  # The alerts tell installations and replicas apart by these.
    for name in map(label_name, attributes):
        if name in taken or not name[:1].isalpha():
            raise ValueError(f"{name!r} is taken or is no label name")
        taken.add(name)
    return attributes


Address = Annotated[str, AfterValidator(_address)]
Url = Annotated[str, AfterValidator(_url)]


class Section(BaseModel, extra="forbid", frozen=True, allow_inf_nan=False):
    pass


class SamplingRule(AgentSelector, frozen=True):
    judge: str | None = None
    """Only this judge."""
    attributes: dict[str, Pattern] = Field(default={})
    """Only turns with these span or resource attributes."""
    rate: Share
    """The share of the selected turns to judge. 0 means none, whatever the floor."""

    def selects(self, judge: str, turn: Turn) -> bool:
        return (
            self.judge in (None, judge)
            and self.selects_agent(turn.service, turn.environment, turn.agent)
            and all(fits(turn.attributes.get(name), pattern) for name, pattern in self.attributes.items())
        )


class SamplingSettings(Section, frozen=True):
    rate: Share = 0.05
    """The share of turns that the model judges see. Short form: `sample_rate`."""
    rules: list[SamplingRule] = []
    """Other rates for some judges or agents. The first rule that fits is used."""
    floor_per_minute: float = Field(1.0, ge=0)
    """A quiet agent is sampled more, up to about this many turns a minute."""
    review_rate: Share = 0.002
    """The share of turns to keep whatever their verdicts, for comparison, for trying a rule and for the review queue.
    The floor applies to it too. 0 keeps none but those that a model judges."""
    max_per_minute: float | None = Field(None, gt=0)
    """The most requests to the models in a minute, over the whole cluster."""
    daily_tokens: int | None = Field(20_000_000, gt=0)
    """The most tokens in a UTC day, over the whole cluster. `null` lifts the cap."""
    daily_dollars: float | None = Field(None, gt=0)
    """The most money in a UTC day, over the whole cluster. It needs the model's price."""
    concurrency: int = Field(256, ge=1, le=4096)
    """The most requests that one process has in flight to each model. Below it, the number finds its own level."""
    conversation_quiet_seconds: float = Field(300.0, gt=0)
    """How long a conversation must be silent before it is judged."""
    task_max_age_seconds: float = Field(6 * 3600.0, gt=0)
    """A task that has waited this long for the model expires, and is counted."""


class Objective(AgentSelector, frozen=True):
    judge: str
    """The judge whose pass rate is promised."""
    pass_rate: float = Field(gt=0, le=1)
    """The promise, like 0.95."""


class LabelSettings(Section, frozen=True):
    extra: Annotated[list[str], AfterValidator(_extra_labels)] = Field([], max_length=5)
    """Attributes to add as labels to the turn and verdict counters. `service.version` becomes `service_version`."""
    max_agents: int = Field(200, ge=1)
    """Further agents are counted as `other`. Places go to the busiest, and always to those that a setting names."""
    max_variants: int = Field(600, ge=1)
    """The most combinations of agent, model and extra labels. Further ones are counted as `other`."""
    max_tools: int = Field(1000, ge=1)
    """The most pairs of agent and tool. Further tools are counted as `other`."""


class StoreSettings(Section, frozen=True):
    keep_content: bool = True
    """False keeps no conversation, argument, result or reason: only names, ids and kinds of fault."""
    max_age_seconds: float = Field(14 * 86400.0, gt=0)
    """How long failed and model-judged turns are kept."""
    max_bytes: int = Field(1_000_000_000, ge=100_000)
    """The room for turns. The agent that takes the most gives up its oldest. Sampled turns get at most a tenth, and
    the last day's outcomes a fifth."""


class PageSettings(Section, frozen=True):
    tokens: list[Annotated[SecretStr, Field(min_length=1)]] = []
    """With any, the page and the API need one: as a bearer token, or as the password that a browser asks for."""
    tls: TlsSettings | None = None
    """Serves the web port over TLS."""
    trace_url: Url | None = None
    """A link to your trace viewer, with `{trace_id}` where the id goes."""


class ExportSettings(Section, frozen=True):
    endpoint: Url | None = None
    """An OTLP/HTTP base address. Verdicts go to its `/v1/logs` as `gen_ai.evaluation.result` events."""
    headers: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Annotated[SecretStr, AfterValidator(_header)]] = {}
    """Sent with each request."""


class Settings(Section, frozen=True):
    grpc: Address = "127.0.0.1:4317"
    """Where OTLP over gRPC is received."""
    http: Address = "127.0.0.1:4318"
    """Where OTLP over HTTP is received."""
    web: Address = "127.0.0.1:4319"
    """Where the page, the API, the probes and `/metrics` are served."""
    data: Path = Path("spanjudge-data")
    """The folder of the embedded log and the store."""
    roles: list[Role] = Field(list(get_args(Role)), min_length=1)
    """The stages that this process runs."""
    public_url: Url | None = None
    """The page's address as people reach it, for the links in alerts."""
    secret: SecretStr | None = None
    """Salts the sample and redaction. By default random, but on Kafka the cluster id and topic prefix: set it there."""
    model: ModelSettings = ModelSettings()
    judges: JudgeSettings = JudgeSettings()
    sampling: SamplingSettings = SamplingSettings()
    objectives: list[Objective] = []
    """The pass rates to alert on. The first that fits an agent and judge is used."""
    incidents: IncidentSettings = IncidentSettings()
    keys: KeyMap = KeyMap()
    labels: LabelSettings = LabelSettings()
    redaction: RedactionSettings = RedactionSettings()
    receiver: ReceiverSettings = ReceiverSettings()
    page: PageSettings = PageSettings()
    feedback: FeedbackSettings = FeedbackSettings()
    export: ExportSettings = ExportSettings()
    assembly: AssemblySettings = AssemblySettings()
    store: StoreSettings = StoreSettings()
    log: LogSettings = LogSettings()
    kafka: KafkaSettings = KafkaSettings()

    @property
    def own_url(self) -> str:
        return f"{'https' if self.page.tls else 'http'}://{reachable(self.web)}"

    @property
    def page_url(self) -> str:
        return self.public_url or self.own_url

    @property
    def attributes(self) -> frozenset[str]:
        """The attributes that each turn must carry."""
        selected = [rule.attributes for rule in self.sampling.rules]
        exempted = [exemption.attributes for exemption in self.judges.exemptions]
        return frozenset(self.labels.extra).union(self.incidents.by, *selected, *exempted)

    def spells_out(self, service: str, environment: str, agent: str) -> tuple[bool, bool]:
        """Whether some setting names this service, and this agent, with no wildcard."""
        selectors = (*self.objectives, *self.sampling.rules, *self.judges.exemptions, *self.judges.rules)
        fitting = [each for each in selectors if each.selects_agent(service, environment, agent)]
        return any(each.service == service for each in fitting), any(each.agent == agent for each in fitting)

    def objective(self, judge: str, service: str, environment: str, agent: str) -> float | None:
        fitting = (o for o in self.objectives if o.judge == judge and o.selects_agent(service, environment, agent))
        return next((objective.pass_rate for objective in fitting), None)
