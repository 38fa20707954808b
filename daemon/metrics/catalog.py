"""Every metric, declared once. The reference in the docs is generated from here."""

from dataclasses import dataclass
from typing import Literal

import msgspec

AGENT = ("service", "environment", "agent", "traffic")
"""`traffic` is `real`, or `canary` for turns with a case id."""
RATED = ("judge", *AGENT)
WINDOWED = (*RATED, "window")


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    kind: Literal["counter", "gauge"]
    labels: tuple[str, ...]
    help: str
    extra_labels: bool = False
    """Whether it also carries the labels that the configuration adds."""

    def sample(self, *labels: str, value: float) -> "Sample":
        return Sample(self, dict(zip(self.labels, map(str, labels), strict=True)), value)


class Sample(msgspec.Struct, gc=False):
    metric: Metric
    labels: dict[str, str]
    value: float


STORED: list[Metric] = []
"""Served by each reporter from its store. They carry on after a restart, and replicas agree: take their `max`."""
LIVE: list[Metric] = []
"""Kept by each process for its own work."""


def _declare(family: list[Metric], name: str, labels: tuple[str, ...], help: str, extra: bool = False) -> Metric:
    metric = Metric(f"spanjudge_{name}", "counter" if name.endswith("_total") else "gauge", labels, help, extra)
    family.append(metric)
    return metric


# fmt: off
TURNS = _declare(STORED, "turns_total", AGENT, "Turns whose checks are done and stored.", extra=True)
VERDICTS = _declare(STORED, "verdicts_total", ("judge", "result", *AGENT, "model"),
    "Plain counts of verdicts. `model` is the agent's. Fails carry an exemplar with `trace_id` and `turn_id`.", True)
WEIGHTED_VERDICTS = _declare(STORED, "weighted_verdicts_total", ("judge", "result", *AGENT, "model"),
    "Passes and fails, each weighted by the turns that it stands for. Divide their rates to aggregate.", True)
WEIGHTED_SCORE = _declare(STORED, "weighted_score_total", (*RATED, "model"),
    "The sum of scores, weighted likewise.", True)
SQUARED_WEIGHTS = _declare(STORED, "squared_weights_total", (*RATED, "model"),
    "The sum of squared weights. The effective sample size is the squared sum of weights over this.", True)
TOOL_CALLS = _declare(STORED, "tool_calls_total", (*AGENT, "tool", "outcome"),
    "Tool calls. `outcome` is `ok`, `failed`, `deferred` or `unknown`.")
TOOL_SECONDS = _declare(STORED, "tool_seconds_total", (*AGENT, "tool"), "How long the tool's timed calls took.")
AGENT_TOKENS = _declare(STORED, "agent_tokens_total", (*AGENT, "model", "kind"),
    "Tokens that the agent itself used. `kind` is `input`, `output`, or `cached`, which is a part of `input`.")
AGENT_MODEL_CALLS = _declare(STORED, "agent_model_calls_total", (*AGENT, "model"), "The agent's own model calls.")
TURN_SECONDS = _declare(STORED, "turn_seconds_total", AGENT,
    "How long the agent's turns took. Divide its rate by that of `spanjudge_turns_total` for the mean.")
UNJUDGED = _declare(STORED, "unjudged_total", (*RATED, "reason"),
    "Why a verdict was `not_applicable` or `error`, or there was none "
    "(`expired`, `backlog`, `over_budget`, `crashed`).")
GAPS = _declare(STORED, "evidence_gaps_total", (*AGENT, "instrumentation", "reason"),
    "Turns that lack evidence, by the reasons that `spanjudge doctor` explains.")
UNJUDGEABLE = _declare(STORED, "unjudgeable_turns_total", AGENT,
    "Turns in which content was not captured, or was dropped or cut.")
SKIPPED = _declare(STORED, "traces_skipped_total", ("service", "environment", "reason"), "Traces that gave no turn.")
UNREAD_KEYS = _declare(STORED, "unread_keys_total", ("service", "environment", "instrumentation", "key"),
    "Turns and skipped traces whose content seems to stand under an attribute that is not read. Map it under `keys`.")
EXEMPTIONS = _declare(STORED, "exemptions_total", RATED, "Verdicts that an exemption changed.")
CAPS_REACHED = _declare(STORED, "caps_reached_total", ("cap",),
    "How often a name was counted as `other`, or something was dropped, because of a cap.")
MODEL_TOKENS = _declare(STORED, "judge_tokens_total", ("judge", "judge_model", "kind"),
    "Tokens that the model judges used. `kind` is `prompt` or `completion`.")
MODEL_COST = _declare(STORED, "judge_cost_dollars_total", ("judge", "judge_model"),
    "What the model judges cost, where the price is known.")
MODEL_SECONDS = _declare(STORED, "judge_seconds_total", ("judge", "judge_model"), "Time spent waiting for the model.")

PASS_RATE = _declare(STORED, "pass_rate", WINDOWED,
    "The estimated pass rate of all traffic. A window with no pass or fail has none.")
PASS_RATE_LOWER = _declare(STORED, "pass_rate_lower", WINDOWED, "The lower 95% Wilson bound of the pass rate.")
PASS_RATE_UPPER = _declare(STORED, "pass_rate_upper", WINDOWED, "The upper 95% Wilson bound of the pass rate.")
WINDOW_VERDICTS = _declare(STORED, "window_verdicts", WINDOWED, "The passes and fails behind the pass rate.")
EFFECTIVE_VERDICTS = _declare(STORED, "effective_verdicts", WINDOWED, "Their effective number, given their weights.")
ACCURACY = _declare(STORED, "accuracy", WINDOWED, "The mean score, with partial credit kept.")
SELECTION_ACCURACY = _declare(STORED, "tool_selection_accuracy", (*AGENT, "window"),
    "Correct calls over correct and wrong ones, pooled.")
RETRIEVAL_PRECISION = _declare(STORED, "retrieval_precision", (*AGENT, "window", "k"),
    "The share of turns with a right tool among the first `k` (1 or 3) retrieved.")
RETRIEVAL_MRR = _declare(STORED, "retrieval_mrr", (*AGENT, "window"),
    "The mean reciprocal rank of the first right tool. A miss adds 0.")
RETRIEVAL_TOKENS_SAVED = _declare(STORED, "retrieval_tokens_saved", (*AGENT, "window"),
    "The mean tokens saved in a turn against offering every tool.")
CORRECTED = _declare(STORED, "corrected_pass_rate", WINDOWED,
    "The pass rate corrected for the judge's own error, once it has enough labels. Nothing pages on it.")
CORRECTED_LOWER = _declare(STORED, "corrected_pass_rate_lower", WINDOWED,
    "Its lower 95% bound, covering both the labels and the traffic.")
CORRECTED_UPPER = _declare(STORED, "corrected_pass_rate_upper", WINDOWED, "Its upper 95% bound.")
OBJECTIVE = _declare(STORED, "objective", RATED, "The pass rate promised in the configuration.")
BASELINE = _declare(STORED, "baseline_pass_rate", RATED,
    "The agent's usual pass rate under the judge's current version: that of about a week, without its incidents.")
BASELINE_VERDICTS = _declare(STORED, "baseline_effective_verdicts", RATED, "The effective size of the baseline.")
JUDGE_INFO = _declare(STORED, "judge_info", (*RATED, "version", "alerting"),
    "1 for each judge of an agent. `alerting` is `false` for one that is report-only.")
FAILING_TOOL = _declare(STORED, "failing_tool_share", (*RATED, "tool"),
    "The tool named by most of a judge's fails in the last 30 minutes, if it is named by half or more, and its share.")
INCIDENT = _declare(STORED, "incident", (*AGENT, "severity"),
    "1 while an incident is open and not silenced, and 0 for an hour after. `severity` is `page` or `ticket`.")
INCIDENT_BEGAN = _declare(STORED, "incident_began_timestamp_seconds",
    (*AGENT, "severity", "kind", "judge", "id", "summary"),
    "When each such incident began, with what its alert says. `kind` is `at_once`, `objective`, `fall` or `measure`.")
WATCH_READY = _declare(STORED, "watch_ready", AGENT, "1 once the agent has the history that a change is seen against.")
WATCH_IDENTIFIED = _declare(STORED, "watch_identified", AGENT, "1 if most turns carry a user or conversation id.")
LAST_TURN = _declare(STORED, "last_turn_timestamp_seconds", AGENT, "When the agent's latest turn arrived.")
LAST_SEEN = _declare(STORED, "finding_last_seen_timestamp_seconds", ("service", "environment", "agent", "reason"),
    "When each finding of `spanjudge doctor` was last seen. Those with no service are the process's own.")
LINK = _declare(STORED, "page_info", ("url",), "1, with the page's public address, for alerts to link to.")

SPANS_RECEIVED = _declare(LIVE, "spans_received_total", (), "Spans acknowledged.")
LOGS_RECEIVED = _declare(LIVE, "log_records_received_total", (), "Log records acknowledged.")
RECORDS_REJECTED = _declare(LIVE, "records_rejected_total", ("reason",),
    "Spans and log records left out of a batch that was otherwise kept.")
REQUESTS_REFUSED = _declare(LIVE, "requests_refused_total", ("reason",), "Export requests refused whole.")
LATE_SPANS = _declare(LIVE, "late_spans_total", (), "Spans that arrived after their trace was judged.")
LATE_REPORTS = _declare(LIVE, "late_reports_total", (),
    "Turns and later verdicts that count in the rates, but came too long after the turn to open an incident.")
TRACES_CLOSED = _declare(LIVE, "traces_closed_total", ("reason",),
    "Traces assembled. `reason` is `complete`, `idle`, `age` or `memory`.")
OPEN_TRACES = _declare(LIVE, "open_traces", (), "Traces that are waiting for more spans.")
TASKS_SAMPLED = _declare(LIVE, "tasks_sampled_total", ("judge",), "Tasks queued for a model judge.")
TASKS_THINNED = _declare(LIVE, "tasks_thinned_total", ("judge",),
    "Tasks left out to keep within a cap. Those that are judged weigh more for it.")
SAMPLING_THROTTLE = _declare(LIVE, "sampling_throttle", (),
    "The factor by which the caps now lower the sample rate: 1 when they don't.")
BUDGET_USED = _declare(LIVE, "budget_used_ratio", (),
    "The most that one of this process's task partitions has used of its share of today's cap. At 1 its tasks wait.")
BUDGET_TOKENS = _declare(LIVE, "budget_tokens_total", (),
    "Tokens charged to the daily cap. A request that timed out counts as the most that it could have taken.")
MODEL_CONCURRENCY = _declare(LIVE, "model_concurrency", ("judge_model",),
    "How many requests may now be in flight to the model. It finds its own level, up to `sampling.concurrency`.")
MODEL_TROUBLE = _declare(LIVE, "model_consecutive_failures", ("judge_model", "reason"),
    "Requests that have failed since the model last answered, under the latest one's reason. 0 while it answers.")
MODEL_FAILURES = _declare(LIVE, "model_failures_total", ("reason",),
    "Requests to the model that failed and will be tried again.")
BACKLOG = _declare(LIVE, "backlog_records", ("topic",),
    "Records that wait in `spans`, `tasks` or `verdicts`, over the whole cluster.")
BACKLOG_AGE = _declare(LIVE, "backlog_age_seconds", ("topic",), "How long the oldest of them has waited.")
DEAD_LETTERS = _declare(LIVE, "dead_letters_total", ("stage",), "Records that a stage could not process.")
VERDICTS_EXPORTED = _declare(LIVE, "verdicts_exported_total", ("outcome",),
    "Verdicts sent on by OTLP. `outcome` is `ok` or `dropped`.")
REFERENCES_UNMATCHED = _declare(LIVE, "references_unmatched", (),
    "Cases of the reference file that no turn has matched in this evaluator since it was loaded. Its log names them.")
CONFIG_OK = _declare(LIVE, "config_reload_success", (), "0 while the latest reload of the configuration has failed.")
LOG_UP = _declare(LIVE, "log_up", (), "1 while the log answers.")
ROLE = _declare(LIVE, "role_up", ("role",), "1 for each role that this process runs.")
# fmt: on
