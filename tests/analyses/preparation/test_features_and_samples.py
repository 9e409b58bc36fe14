"""Codings, scalings, features and samples against R 4.2, Carter's worked examples and brute force."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.spatial.distance import pdist

from restudy import StudyError
from restudy.analyses.preparation import features, sampling, scaling
from restudy.analyses.preparation.fills import held_out


@pytest.fixture(scope="module")
def wine(example):
    return example("data/wine.csv")


def test_codings_match_carters_figure_2_10_and_all_pairwise_distances():
    colours = pd.Categorical(["Red", "Red", "Blue", "Green", "Red", "Green"], ["Red", "Blue", "Green"])
    table = pd.DataFrame({"colour": colours, "x": [1.0, 4, 2, 8, 5, 7]})
    result = scaling.indicator_coding(table, column="colour", beside=["x"])
    coded = result.tables["codes"].frame.loc[list(colours)]
    assert ["".join(map(str, coded[name])) for name in coded] == ["110010", "001000", "000101", "001000", "000101"]
    numeric = pdist(table[["x"]] / table.x.std(), "sqeuclidean").sum()
    for coding in ("one-hot", "dummy"):
        part = pdist(coded.filter(like=coding), "sqeuclidean").sum()
        assert result.values[f"{coding}.share"] == approx(part / (part + numeric))


def test_scalers_match_carters_table_5_2_and_can_be_undone(wine):
    x = wine[["alcohol", "hue"]]
    z_score, min_max = scaling.Scaler.z_score(x), scaling.Scaler.min_max(x)
    assert [*z_score.centre, *z_score.spread] == approx([13.0006, 0.957449, 0.811827, 0.228572], rel=1e-5)
    assert [*min_max.centre, *min_max.spread] == approx([11.03, 0.48, 14.83 - 11.03, 1.71 - 0.48])
    pd.testing.assert_frame_equal(z_score.restore(z_score.scale(x)), x)


def test_scalings_learn_from_training_rows_and_help_the_neighbours(wine, rng):
    training = wine[~held_out(len(wine), 0.3, np.random.default_rng(0))]
    result = scaling.compare_scalings(wine, rng, columns=["alcohol", "flavanoids", "hue", "proline"], by="cultivar")
    assert result.tables["z_score"].frame.SD.proline == approx(np.std(training.proline, ddof=1))
    assert result.tables["centres"].frame["third"].hue == approx(training.hue[training.cultivar == "third"].mean())
    assert result.values["z-score.accuracy"] > result.values["none.accuracy"] + 0.1


def test_standardized_clusters_match_carter_and_only_least_squares_ignores_units(wine, rng):
    options = {"outcome": "y", "predictors": list(wine.columns[:13]), "column": "proline", "by": "cultivar"}
    table = wine.assign(y=rng.normal(size=len(wine)))
    result = scaling.unit_sensitivity(table, rng, factor=0.001, **options)
    assert list(result.tables["clusters"].frame.loc["standardized"].sum(axis=1)) == [62, 65, 51]
    assert result.values["prediction_shift"] < 1e-10 and result.values["same_neighbour"] < 0.5


def test_quartile_bins_match_cut_in_r(example):
    bins = features.quantile_bins(example("data/titanic.csv"), column="age").tables["bins"].frame
    assert list(bins["from"]) == approx([0.17, 21, 28, 39]) and list(bins.n) == [249, 255, 277, 265]


def test_tied_quantiles_fail_a_check():
    result = features.quantile_bins(pd.DataFrame({"x": [0] * 7 + [1, 2, 3]}), column="x")
    assert list(result.tables["bins"].frame.n) == [7, 3] and not result.checks[1].passed


def test_polynomials_match_polym_in_r_and_overfit_in_the_end(example, rng):
    air, predictors = example("data/air.csv"), ["sunlight", "wind", "temperature"]
    result = features.compare_polynomial_degrees(air, rng, outcome="ozone", predictors=predictors, highest=5)
    table = result.tables["degrees"].frame
    assert list(table.features) == [3, 9, 19, 34, 55]
    assert list(table.training_error[:3]) == approx([20.7956142, 16.9698351, 14.8350450])
    assert table.validation_error[1] < table.validation_error[0] < table.validation_error[4]
    with pytest.raises(StudyError, match="not among the predictors"):
        features.compare_polynomial_degrees(air, rng, outcome="wind", predictors=predictors)


def test_windows_match_embed_and_prcomp_in_r_and_need_even_steps(example):
    air = example("data/air.csv")
    result = features.sliding_windows(air, time="date", column="temperature")
    assert list(result.tables["matrix"].frame.iloc[0]) == [67, 72, 74, 62, 56]
    assert result.values["first_share"] == approx(0.79862, abs=1e-5)
    with pytest.raises(StudyError, match="uneven"):
        features.sliding_windows(air.drop(index=9), time="date", column="temperature")
    assert (
        features.sliding_windows(example("eda/economics.csv"), time="date", column="unemploy").values["windows"] == 570
    )


def test_sampling_variances_match_an_enumeration_of_every_sample(rng):
    y = [1.0, 2, 6, 7, 20, 23, 30]
    table = pd.DataFrame({"y": y, "g": pd.Categorical(list("aaaabbb"))})
    result = sampling.compare_sampling_designs(table, rng, column="y", size=3, by="g", repeats=4000)
    every = [
        [np.mean(sample) for sample in product(y, repeat=3)],
        [np.mean(sample) for sample in combinations(y, 3)],
        [4 / 7 * np.mean(a) + 3 / 7 * b for a in combinations(y[:4], 2) for b in y[4:]],
    ]
    designs = result.tables["designs"].frame
    assert list(designs.exact_SD) == approx([np.std(means) for means in every])
    assert list(designs.SD) == approx(list(designs.exact_SD), rel=0.05)
    assert list(designs.average) == approx([np.mean(y)] * 3, abs=0.35)
    assert list(designs.duplicates[1:]) == [0, 0]
