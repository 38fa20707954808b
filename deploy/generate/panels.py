"""The three kinds of panel that the dashboards use."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from deploy.generate.promql import one_line

SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")
SHARE = "percentunit"


def _target(query: str, index: int = 0) -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(SOURCE).ref_id(chr(ord("A") + index)).expr(one_line(query))


def graph(
    title: str, description: str, unit: str, queries: Mapping[str, str], exemplars: bool = False
) -> timeseries.Panel:
    """`queries` are keyed by their legends."""
    panel = timeseries.Panel().title(title).description(description).datasource(SOURCE).unit(unit).span(12).height(8)
    panel.legend(common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM))
    for index, (legend, query) in enumerate(queries.items()):
        panel.with_target(_target(query, index).legend_format(legend).range().exemplar(exemplars))
    return panel.max(1) if unit == SHARE else panel.min(0)


def figure(title: str, unit: str, query: str, red_from: float | None = None) -> stat.Panel:
    steps = [model.Threshold(color="text")]
    if red_from is not None:
        steps.append(model.Threshold(value=red_from, color="red"))
    return (
        stat.Panel()
        .title(title)
        .datasource(SOURCE)
        .unit(unit)
        .span(6)
        .height(4)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
        .with_target(_target(query).instant())
    )


def listing(title: str, description: str, columns: Mapping[str, str], counts: Sequence[str] = ()) -> table.Panel:
    """One row for each set of labels. `columns` are keyed by their headings, and are shares unless among `counts`."""
    panel = table.Panel().title(title).description(description).datasource(SOURCE).unit(SHARE).span(24).height(9)
    for index, query in enumerate(columns.values()):
        panel.with_target(_target(query, index).instant().format(PromQueryFormat.TABLE))
    for heading in counts:
        panel.override_by_name(heading, [model.DynamicConfigValue(id_val="unit", value="short")])
    headings = {f"Value #{chr(ord('A') + index)}": heading for index, heading in enumerate(columns)}
    layout = {"excludeByName": {"Time": True}, "renameByName": headings}
    panel.with_transformation(model.DataTransformerConfig(id_val="merge", options={}))
    return panel.with_transformation(model.DataTransformerConfig(id_val="organize", options=layout))
