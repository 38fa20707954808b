import math

import pytest

from spanjudge.judges.benchmarks.retrieval import Case, Tool
from spanjudge.judges.benchmarks.retrieval.figures import Outcome, nearest_rank, pack, summarise
from spanjudge.judges.benchmarks.retrieval.rankers import Bm25, Nearest, fuse, ranking
from spanjudge.judges.benchmarks.retrieval.text import terms, tokens


def tool(name, description=""):
    return Tool(name, name, description)


def test_bm25_follows_the_formula():
    rarity = math.log(1 + 1.5 / 1.5)
    weight = 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
    assert Bm25(["refund refund card", "invoice"]).scores("refunds") == {0: pytest.approx(rarity * weight)}


def test_bm25_retrieves_nothing_without_a_word_in_common():
    assert Bm25(["send the mail", ""]).scores("what is the weather") == {}
    assert Bm25(["", "the"]).scores("the") == {}


@pytest.mark.parametrize("name", ["listHTTPOrders", "list_http_orders", "Listing the HTTP order"])
def test_names_are_split_and_stemmed(name):
    assert terms(name) == ["list", "http", "order"]


def test_chinese_is_matched_without_spaces():
    assert ranking(Bm25(["发送邮件", "查询天气"]).scores("今天天气怎么样")) == [1]


def test_a_tool_scores_as_its_nearest_text():
    nearest = Nearest([(0, (0.6, 0.8)), (1, (1.0, 0.0)), (1, (0.0, 1.0)), (2, (0.0, 0.0))])
    assert nearest.scores((1.0, 0.0)) == {0: pytest.approx(0.6), 1: 1.0}
    assert nearest.scores((0.0, 0.0)) == {}


def test_fusion_adds_reciprocal_ranks():
    assert fuse({1: 30.0}, {0: 0.9, 1: 0.8}) == pytest.approx({0: 1 / 21, 1: 1 / 22 + 1 / 21})


def test_only_strong_keywords_overrule_the_embeddings():
    embeddings = {0: 0.6, 1: 0.5}
    assert ranking(fuse({1: 2.0}, embeddings)) == [0, 1]
    assert ranking(fuse({1: 8.0}, embeddings)) == [1, 0]


def test_only_a_near_example_overrules_the_embeddings():
    embeddings = {0: 0.5, 1: 0.4}
    assert ranking(fuse({}, embeddings, {1: 0.4, 0: 0.1})) == [0, 1]
    assert ranking(fuse({}, embeddings, {1: 0.9, 0: 0.1})) == [1, 0]


def test_figures_count_the_first_right_tool_and_a_miss_as_zero():
    tools = [tool(name) for name in "abcd"]
    labels = [["a"], ["c", "b"], ["d"], ["z"]]
    outcomes = [Outcome(Case("q", expected), tools, None, ms) for ms, expected in enumerate(labels, 1)]
    figures = summarise(outcomes, tools, k=4)
    assert (figures.case_count, figures.precision_at_1, figures.precision_at_3) == (4, 0.25, 0.5)
    assert figures.mrr == (1 + 1 / 2 + 1 / 4) / 4
    assert (figures.latency_ms.p50, figures.latency_ms.p95, figures.latency_ms.mean) == (2, 4, 2.5)
    assert figures.tokens is None


@pytest.mark.parametrize(("count", "percent", "rank"), [(1, 50, 1), (5, 50, 3), (20, 95, 19), (21, 95, 20)])
def test_percentiles_are_nearest_rank(count, percent, rank):
    assert nearest_rank(range(count, 0, -1), percent) == rank


def test_packing_passes_over_what_does_not_fit():
    tools = first, large, last = [tool("a"), tool("b", "long " * 50), tool("c")]
    packed = pack(tools, tokens(first) + tokens(last))
    assert packed == [first, last]
    savings = summarise([Outcome(Case("q", [name]), tools, packed, 0) for name in "ab"], tools, k=3).tokens
    assert (savings.mean_saved, savings.right_tool_packed) == (tokens(large), 0.5)
