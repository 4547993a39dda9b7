"""An option that would have no effect, or that conflicts with another, raises an error."""

import pytest

import graphkit as gk
from graphkit.api.method_options import parse_zorch_settings, resolve_top_k
from graphkit.errors import GraphkitError
from graphkit.methods.term_selection import DEFAULT_TOP
from graphkit.methods.zorch import Zorch
from tests.support.synthetic_data import make_go_id

TERM = make_go_id("x")


@pytest.mark.parametrize(
    ("method_name", "options", "message"),
    [
        ("predict", {"linkage": "fs-weight"}, "`linkage` has no effect without"),
        (
            "predict",
            {"method": "fs-average", "zorch": "decay=0.2"},
            "`zorch` has no effect without",
        ),
        (
            "predict",
            {"method": "gfl", "linkage": "fs-weight", "zorch": "decay=0.2"},
            "`zorch` has no effect unless",
        ),
        (
            "predict",
            {"method": "fs-average", "use": "aspects"},
            "fs-average has no choice of inputs. Omit `use`",
        ),
        ("predict", {"columns": "protein=1"}, "`columns` has no effect"),
        ("predict", {"cafa": True, "output": "p.parquet"}, "CAFA"),
        ("explain", {"term": TERM, "top": 2}, "mutually exclusive"),
        ("explain", {"term": TERM, "aspect": "function"}, "is a process, not a function"),
        ("draw", {"by": "zorch", "min_weight": 0.1}, "`min_weight` has no effect"),
        ("draw", {"zorch": "decay=0.2"}, "`zorch` has no effect"),
        ("classify", {"aspect": "process,function"}, "exactly one aspect"),
    ],
)
def test_dataset_method_rejects_an_inapplicable_option(
    worked_example_dataset, method_name, options, message
):
    with pytest.raises(GraphkitError, match=message):
        getattr(worked_example_dataset, method_name)("A", **options)


@pytest.mark.parametrize(
    ("function_name", "options", "message"),
    [
        ("evaluate", {"truth_ontology": "go.obo"}, "`truth_ontology` has no effect"),
        ("datasets", {"unmapped": True, "sources": True}, "mutually exclusive"),
        ("browser", {"term": TERM, "query": "level-1", "open": False}, "has no effect"),
    ],
)
def test_function_rejects_an_inapplicable_option(
    worked_example_dataset, function_name, options, message
):
    with pytest.raises(GraphkitError, match=message):
        getattr(gk, function_name)(worked_example_dataset, **options)


def test_resolve_top_k_has_no_default_limit_for_all_terms_or_cafa():
    assert resolve_top_k(None) == DEFAULT_TOP
    assert resolve_top_k(None, all_terms=True) is None
    assert resolve_top_k(None, cafa=True) is None
    assert resolve_top_k(2, cafa=True) == 2
    with pytest.raises(GraphkitError, match="`top` must be at least 1, got 0"):
        resolve_top_k(0)
    with pytest.raises(GraphkitError, match="`top` and all=True are mutually exclusive"):
        resolve_top_k(2, all_terms=True)


def test_parse_zorch_settings_accepts_a_string_or_a_mapping():
    expected = Zorch(core_decay=0.4, decay=0.2)

    assert parse_zorch_settings("core-decay=0.4,decay=0.2") == expected
    assert parse_zorch_settings({"core_decay": 0.4, "decay": 0.2}) == expected
    with pytest.raises(GraphkitError, match="decay must be a number, got 'high'"):
        parse_zorch_settings("decay=high")
