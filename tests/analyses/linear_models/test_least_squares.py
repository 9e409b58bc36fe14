"""Lines, sums of squares and diagnostics, against the texts' worked examples and R."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.sandbox.stats.runs import runstest_1samp

from restudy import StudyError
from restudy.analyses.linear_models.assumptions import regression_assumptions, variance_inflation
from restudy.analyses.linear_models.influence import influence_diagnostics
from restudy.analyses.linear_models.lines import indicator_regression, prediction_bands, separate_slopes, straight_line
from restudy.analyses.linear_models.model import fit_formula
from restudy.analyses.linear_models.unequal_variances import robust_standard_errors, weighted_least_squares
from restudy.analyses.linear_models.variation import nested_f_test, sums_of_squares

SAT = "sat ~ expend + ratio + salary + frac"


@pytest.fixture
def states(example):
    return example("regression/sat.csv")


def pick(result, *keys):
    return [result.values[key] for key in keys]


def failed(result):
    return [check.id for check in result.checks if not check.passed]


def test_line_matches_phillips_and_its_intervals_match_r(example):
    people = example("regression/heights.csv")
    result = straight_line(people, outcome="weight", x="height", at=69)
    assert pick(result, "slope", "intercept", "prediction") == approx([8.21502698, -383.80033209, 183.03652968])
    limits = pick(result, "mean_low", "mean_high", "prediction_low", "prediction_high")
    assert limits == approx([178.262633, 187.810426, 167.551332, 198.521728])
    best, *nudged = result.tables["nudges"].frame.sum_of_squared_errors
    assert best < min(nudged)
    as_in_table = straight_line(people.replace(233, 223), outcome="weight", x="height", at=69)
    assert as_in_table.values["prediction"] == approx(181.758, abs=1e-3)
    assert failed(straight_line(people, outcome="weight", x="height", at=90)) == ["within_range"]


def test_line_matches_carter_on_galtons_heights(example):
    result = straight_line(example("eda/galton.csv", family={"type": "text"}), outcome="height", x="father", at=70)
    found = pick(result, "intercept", "slope", "father.std_error", "prediction")
    assert found == approx([39.1104, 0.399381, 0.0465821, 67.0671], rel=1e-5)


def test_multiple_regression_matches_phillips():
    visits = pd.DataFrame(
        {
            "time": [232, 10, 6437, 512, 441, 453, 2, 332, 182, 123, 424],
            "jiggle": [33, 22, 343, 101, 212, 53, 2, 79, 20, 223, 32],
            "scroll": [402, 160, 231, 17, 55, 99, 10, 154, 89, 12, 15],
            "sales": [2201, 0, 7650, 5599, 8900, 1742, 0, 1215, 699, 2101, 8789],
        }
    )
    assert fit_formula(visits, "sales ~ .").fit.estimate == approx([2626.27, 0.420484, 12.7162, -6.49656], rel=1e-5)


def test_prediction_band_covers_at_its_level_under_a_planted_model(rng):
    x = rng.normal(size=4000)
    data = pd.DataFrame({"x": x, "y": 2 * x + rng.normal(size=len(x))})
    assert prediction_bands(data, rng, outcome="y", x="x", level=0.8).values["coverage"] == approx(0.8, abs=0.02)


def test_indicators_give_the_group_means(example):
    penguins = example("eda/penguins.csv")
    means = penguins.groupby("species", observed=True).body_mass_g.mean()
    result = indicator_regression(penguins, outcome="body_mass_g", by="species")
    found = pick(result, "(Intercept).estimate", "species[Gentoo].estimate", "n")
    assert found == approx([means["Adelie"], means["Gentoo"] - means["Adelie"], 342])


def test_f_tests_and_r_squared_match_r(states, example):
    found = pick(sums_of_squares(states, formula=SAT), "r_squared", "adjusted_r_squared", "f", "variance_unbiased")
    assert found == approx([0.824562345, 0.808967887, 52.8753441, 1069.41991])
    nested = nested_f_test(states, formula=SAT, reduced="sat ~ frac")
    assert pick(nested, "f", "p_value") == approx([3.21334666, 0.0316487385])
    assert nested_f_test(states, formula=SAT, reduced="sat ~ 1").values["f"] == approx(52.8753441)
    slopes = separate_slopes(example("regression/whiteside.csv"), outcome="gas", x="temperature", by="insulation")
    assert slopes.values["f"] == approx(12.8928724)


def test_nested_models_share_their_rows(states):
    gappy = states.assign(salary=states.salary.mask(states.index < 5))
    expected = nested_f_test(states.iloc[5:], formula=SAT, reduced="sat ~ frac").values
    assert nested_f_test(gappy, formula=SAT, reduced="sat ~ frac").values == approx(expected)


@pytest.mark.parametrize("reduced", ["sat ~ log(frac)", "log(sat) ~ frac", SAT])
def test_models_that_are_not_nested_are_refused(states, reduced):
    with pytest.raises(StudyError, match="special case"):
        nested_f_test(states, formula=SAT, reduced=reduced)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("sat ~ frac - 1", "intercept"),
        ("frac + ratio", "needs an outcome"),
        ("sat ~ 1", "needs a predictor"),
        ("sat ~ frac + I(2 * frac)", "already determine"),
        ("sat ~ I(2 * sat)", "exactly"),
        ("sat ~ C(state)", "too few"),
    ],
)
def test_a_model_that_cannot_be_studied_is_refused(states, formula, cause):
    with pytest.raises(StudyError, match=cause):
        sums_of_squares(states, formula=formula)


def test_assumption_tests_match_lmtest_and_statsmodels(states):
    result = regression_assumptions(states, formula=SAT)
    runs = runstest_1samp(fit_formula(states, SAT).fit.residual, cutoff=0, correction=False)
    expected = {
        "linearity": (9.07102352, 0.000516728406),
        "independence": (2.45248738, 0.107779965),
        "constant_variance": (2.15870057, 0.706596991),
        "normality": (0.976914211, 0.430392155),
        "randomness": runs,
    }
    for name, test in expected.items():
        assert pick(result, f"{name}.statistic", f"{name}.p_value") == approx(list(test), rel=1e-5)
    assert failed(result) == ["linearity", "low_collinearity"]


def test_durbin_watson_follows_order_by_and_matches_lmtest(example):
    shuffled = example("regression/huron.csv").sample(frac=1, random_state=0)
    result = regression_assumptions(shuffled, formula="level ~ year", order_by="year")
    assert result.values["independence.statistic"] == approx(0.439493229)


def test_linearity_of_group_means_is_not_testable(example):
    result = regression_assumptions(example("eda/penguins.csv"), formula="body_mass_g ~ species")
    assert result.tables["verdicts"].frame.verdict["Linearity"] == "not testable"


def test_variance_inflation_matches_car(states):
    table = variance_inflation(states, formula=SAT).tables["inflation"].frame
    assert list(table.VIF) == approx([9.46531955, 2.43320366, 9.21723732, 1.75508993])
    refit = fit_formula(states, "sat ~ ratio + salary + frac").coefficients()
    assert list(table.standard_error_after.dropna()) == approx(list(refit.std_error[1:]))


def test_influence_matches_r(example):
    result = influence_diagnostics(example("regression/hills.csv"), formula="time ~ dist + climb", id="race")
    jura = result.tables["rows"].frame.set_index("row").loc["Bens of Jura"]
    assert list(jura) == approx([2.79819456, 3.16897977, 0.420434627, 1.89334872])
    assert list(result.tables["refit"].frame.without) == approx([-5.60817936, 6.59630362, 0.0067657569])


def test_robust_errors_match_sandwich(example):
    table = robust_standard_errors(example("regression/engel.csv"), formula="foodexp ~ income").tables["errors"].frame
    assert [*table.HC0, *table.HC3] == approx([46.4488429, 0.0517724046, 59.9552879, 0.0663895415])


@pytest.mark.parametrize("unit", [1, 1e-6])
def test_weighted_least_squares_matches_nlme_in_any_unit(example, unit):
    households = example("regression/engel.csv") * unit
    result = weighted_least_squares(households, formula="foodexp ~ income", spread="log(income)")
    found = pick(result, "income.estimate", "log_variance.log(income)", "income.std_error")
    assert found == approx([0.583841598, 2.37366452, 0.0159009396], rel=1e-4)


def test_a_variance_that_collapses_to_zero_is_refused(rng):
    data = pd.DataFrame({"x": rng.normal(size=30), "y": rng.normal(size=30), "alone": np.arange(30) == 0})
    with pytest.raises(StudyError, match="did not converge"):
        weighted_least_squares(data, formula="y ~ x + alone", spread="alone")
