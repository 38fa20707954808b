"""Settings of the embedded log and of Kafka."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, HttpUrl, SecretStr, field_validator, model_validator

DAY = 86_400


class LogSettings(BaseModel, extra="forbid", frozen=True):
    max_bytes: int = Field(default=4 * 2**30, ge=2**20)
    """Spans are refused while the embedded log holds this much. It does not apply to Kafka."""
    max_backlog_seconds: float = Field(default=3600, ge=1)
    """Spans are refused while an earlier one has waited this long for an evaluator."""
    dead_letter_retention_seconds: float = Field(default=7 * DAY, ge=1)
    """How long a dead letter is kept if nobody retries it."""


class KafkaTls(BaseModel, extra="forbid", frozen=True):
    enabled: bool = False
    """Reach the brokers by TLS. Naming any of the files turns it on too."""
    ca_file: Path | None = None
    """The authority that signed the brokers' certificates, in place of the system's."""
    cert_file: Path | None = None
    """A client certificate, for mutual TLS."""
    key_file: Path | None = None
    """Its private key, unless the certificate's file holds that too."""

    @property
    def on(self) -> bool:
        return bool(self.enabled or self.ca_file or self.cert_file)

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self


class KafkaSasl(BaseModel, extra="forbid", frozen=True):
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] | None = None
    """How to log in to the brokers. `OAUTHBEARER` needs one of `token_url`, `token_file` and `aws_region`."""
    username: str | None = None
    """The user to log in as, or with `token_url` the client id."""
    password: SecretStr | None = None
    """That user's password, or the client secret."""
    token_url: HttpUrl | None = None
    """An OAuth server that gives tokens for client credentials."""
    scope: str | None = None
    """The scope to ask that server for."""
    token_file: Path | None = None
    """A file in which another program keeps a fresh token. It is read for each new connection."""
    aws_region: str | None = Field(default=None, pattern=r"^[a-z0-9-]+$")
    """The region of an Amazon MSK cluster, to log in with IAM. It needs the extra `aws`."""
    extensions: dict[str, str] = {}
    """SASL extensions to send with a token."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        sources = sum(bool(source) for source in (self.token_url, self.token_file, self.aws_region))
        if self.mechanism != "OAUTHBEARER":
            if sources or self.scope or self.extensions:
                raise ValueError("a token needs mechanism: OAUTHBEARER")
            given = (self.mechanism, self.username, self.password)
            if any(given) and not all(given):
                raise ValueError("mechanism, username and password must be set together")
        elif sources != 1:
            raise ValueError("OAUTHBEARER needs exactly one of token_url, token_file and aws_region")
        elif not bool(self.token_url) == bool(self.username) == bool(self.password):
            raise ValueError("token_url, username and password must be set together")
        return self


class KafkaSettings(BaseModel, extra="forbid", frozen=True):
    brokers: list[str] = []
    """Brokers, each as `HOST:PORT`. With none, the embedded log is used."""
    topic_prefix: str = Field(default="spanjudge", pattern=r"^[A-Za-z0-9._-]{1,200}$")
    """Begins the name of every topic and consumer group."""
    partitions: int = Field(default=6, ge=1, le=1024)
    """Of the spans and tasks topics, when they are created: the most evaluators, or judges, that can share the work."""
    replication: int | None = Field(default=None, ge=1, le=32)
    """Copies of each topic that is created. By default 3, or the number of brokers if that is less."""
    retention_seconds: float = Field(default=DAY, ge=60)
    """How long the spans topic, when it is created, keeps unredacted spans, read or not."""
    verdict_retention_seconds: float = Field(default=30 * DAY, ge=60)
    """The same for the tasks and verdicts topics: how far back a reporter can rebuild its store."""
    session_timeout_seconds: float = Field(default=10, ge=1, le=300)
    """How long a worker may be silent before its partitions go to another. Brokers allow 6 or more by default."""
    collector_topic: str | None = Field(default=None, pattern=r"^[A-Za-z0-9._-]{1,249}$")
    """A topic of traces, written by a Collector's Kafka exporter, for the receiver to read as well."""
    tls: KafkaTls = KafkaTls()
    sasl: KafkaSasl = KafkaSasl()

    @field_validator("brokers", mode="before")
    @classmethod
    def _split(cls, brokers: object) -> object:
        return [part.strip() for part in brokers.split(",") if part.strip()] if isinstance(brokers, str) else brokers

    @field_validator("brokers")
    @classmethod
    def _are_addresses(cls, brokers: list[str]) -> list[str]:
        for broker in brokers:
            host, _, port = broker.rpartition(":")
            if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
                raise ValueError(f"{broker!r} is not HOST:PORT")
        return brokers

    @model_validator(mode="after")
    def _collector_topic_has_brokers(self) -> Self:
        if self.collector_topic and not self.brokers:
            raise ValueError("collector_topic needs brokers")
        return self

    @model_validator(mode="after")
    def _aws_has_tls(self) -> Self:
        if self.sasl.aws_region and not self.tls.on:
            raise ValueError("sasl.aws_region needs tls.enabled: MSK takes IAM only over TLS")
        return self
