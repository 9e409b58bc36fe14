"""Adjustment sets of graphs small enough to solve by hand."""

import pytest

from restudy import StudyError
from restudy.analyses.causal.graphs import causal_graph


@pytest.mark.parametrize(
    ("arrows", "latent", "expected", "back_door_states"),
    [
        (["x -> m -> y", "c -> x", "c -> y"], [], "c", ["closed at c"]),
        (["x -> y", "a -> x", "a -> m", "b -> m", "b -> y"], ["a", "b"], "nothing", ["closed at m"]),
        (["x -> y", "a -> x", "a -> m -> x", "b -> m -> y", "b -> y"], ["a"], "b and m", None),
        (["x -> y", "u -> x", "u -> y", "u -> proxy"], ["u"], "no valid set", None),
        (["y -> x"], [], "no valid set", None),
        (["x -> a", "y -> b"], [], "nothing", []),
    ],
)
def test_adjustment_sets(arrows, latent, expected, back_door_states):
    result = causal_graph(arrows=arrows, cause="x", effect="y", latent=latent)
    paths = result.tables["paths"].frame
    assert result.values["adjust_for"] == expected
    if result.values["identified"]:
        assert list(paths.adjusted == "open") == list(paths.kind == "causal")
    if back_door_states is not None:
        assert list(paths.adjusted[paths.kind == "back door"]) == back_door_states


@pytest.mark.parametrize(
    ("arrows", "message"),
    [(["x -> y -> x"], "loop"), (["x <-> y"], "no arrow"), (["x, y"], "no arrow"), (["x -> z"], "no variable 'y'")],
)
def test_bad_graphs_are_refused(arrows, message):
    with pytest.raises(StudyError, match=message):
        causal_graph(arrows=arrows, cause="x", effect="y")
