"""The options of `compare`, and `apply_model`, against scikit-learn, statsmodels and planted truths."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import integrate, special, stats
from sklearn import feature_selection, metrics
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from restudy import StudyError
from restudy.algorithms.prediction import calibration, pipeline, scoring, tuning
from restudy.algorithms.prediction.candidates import CANDIDATES, Problem
from restudy.algorithms.prediction.selection import Resampling, Rows
from restudy.analyses.prediction.application import apply_model
from restudy.analyses.prediction.compare import compare
from restudy.analyses.prediction.entrants import estimator
from restudy.analyses.prediction.measures import Predictions, rates

LASSO = {"estimator": "sklearn.linear_model.Lasso", "search": {"alpha": {"low": 0.001, "high": 3.0, "log": True}}}


def run(table, **options):
    return compare(table, np.random.default_rng(1), outcome="y", **{"candidates": ["linear"], "folds": 2} | options)


def simulated(rng, rows=400):
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc")).assign(kind=rng.choice(list("uvw"), rows))
    return table.assign(y=np.where(rng.random(rows) < special.expit(2 * table.a - 2), "yes", "no"))


def as_rows(x, y, rng, units=None):
    return Rows(x, y, np.arange(len(y)) if units is None else units, rng.random(len(y)), None)


def failed(result):
    return {check.id for check in result.checks if not check.passed}


@pytest.fixture
def sparse(rng):
    x = rng.normal(size=(80, 20))
    return as_rows(x, 2 * x[:, 0] + rng.normal(size=80), rng)


def tuned(rows, folds, **entry):
    return tuning.tune(estimator(LASSO | entry, Problem(np.zeros(20, bool), 0, 1)), rows, rows.splits(folds))


def test_a_grid_gives_the_losses_of_scikit_learns_grid_search(sparse):
    found = tuned(sparse, 4)
    grid = {"lasso__alpha": [setting["alpha"] for setting, *_ in found.history]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Lasso()), grid, scoring="neg_mean_squared_error", cv=sparse.splits(4)
    )
    search.fit(sparse.x, sparse.y)
    assert [loss for _, loss, _ in found.history] == approx(-search.cv_results_["mean_test_score"])
    assert found.setting["alpha"] == search.best_params_["lasso__alpha"]


def test_the_cheaper_searches_come_close_to_a_fine_grid(sparse):
    fine = {"alpha": LASSO["search"]["alpha"] | {"steps": 15}}
    grid, race = tuned(sparse, 5, search=fine), tuned(sparse, 5, search=fine, tuning="adaptive")
    assert race.setting == grid.setting and 3 * 15 <= sum(splits for *_, splits in race.history) < 5 * 15
    guided = tuned(sparse, 5, tuning="bayesian", trials=12)
    assert min(loss for _, loss, _ in guided.history) < 1.02 * min(loss for _, loss, _ in grid.history)
    losses = [loss for _, loss, _ in tuned(sparse, 2, tuning="random", trials=50, patience=3).history]
    assert len(losses) == np.argmin(losses) + 4


def test_the_race_drops_by_scipys_paired_test(rng):
    losses = rng.normal(size=5) * 10 + rng.normal(size=(40, 5)) + np.linspace(0, 2, 40)[:, None]
    leader = losses[losses.mean(axis=1).argmin()]
    expected = [
        (row != leader).any() and stats.ttest_rel(row, leader, alternative="greater").pvalue < 0.05 for row in losses
    ]
    assert tuning.clearly_worse(losses).tolist() == expected and 0 < sum(expected) < 39


def test_expected_improvement_is_its_integral():
    integral = integrate.quad(lambda loss: (1 - loss) * stats.norm.pdf(loss, 1.3, 0.5), -np.inf, 1)[0]
    assert tuning.expected_improvement(np.array(1.3), np.array(0.5), 1) == approx(integral)


def test_resampling_keeps_units_whole_and_the_bootstrap_draws_63_percent(rng):
    rows = as_rows(np.zeros((1012, 1)), rng.normal(size=1012), rng, np.arange(1012) // 2)
    drawn, repeated = (
        Resampling("bootstrap", repeats=100).splits(rows, rng),
        Resampling("repeated", 4, 3).splits(rows, rng),
    )
    assert not any(np.isin(rows.units[held], rows.units[train]).any() for train, held in drawn + repeated)
    assert np.mean([1 - len(held) / 1012 for _, held in drawn]) == approx(0.632484, abs=0.005)  # Carter 8.2.2
    assert set(np.bincount(np.concatenate([held for _, held in repeated]))) == {3}
    assert len({held.tobytes() for _, held in repeated}) == 12


def test_with_an_id_no_row_changes_sides_when_rows_are_added_or_copied(rng):
    table = simulated(rng, 500).assign(key=np.arange(500), d=rng.normal(size=500))
    grown = pd.concat([table, table.head(200).assign(key=np.arange(500, 700))]).sample(
        frac=1, random_state=1, ignore_index=True
    )
    results = [run(each, id="key") for each in (table.head(300), grown)]
    before, after = (result.tables["split"].frame.set.to_numpy() for result in results)
    assert (pd.Series(after, grown.key).loc[range(300)] == before).all() and 0.12 < np.mean(before == "test") < 0.28
    assert results[1].values["n_train"] == (~grown.a.isin(grown.a[after == "test"])).sum()


@pytest.mark.parametrize("balance", ["over", "under"])
def test_balanced_fits_still_give_the_true_risk(rng, balance):
    x = rng.normal(size=(5000, 1))
    risk = special.expit(x[:, 0] - 3)
    rows = as_rows(x, (rng.random(5000) < risk).astype(int), rng)
    assert np.ptp(np.bincount(rows.y[pipeline.balanced(rows.y, balance, 1e6, rng)])) == 0
    fitted = pipeline.fit(CANDIDATES["linear"](Problem(np.zeros(1, bool), 2, 1, balance)), rows, {"penalty": 1})
    assert fitted(x)[:, 1].mean() == approx(risk.mean(), rel=0.2)


def test_screening_ranks_as_the_f_test_and_finds_no_skill_in_noise(sparse, rng):
    classes = as_rows(sparse.x, np.digitize(sparse.y, [-1, 1]), rng)
    for rows, test in ((sparse, feature_selection.f_regression), (classes, feature_selection.f_classif)):
        assert (pipeline.associations(rows, np.zeros(20, bool)).argsort() == test(rows.x, rows.y)[0].argsort()).all()
    noise = as_rows(rng.normal(size=(100, 300)), np.arange(100) % 2, rng)
    found = tuning.tune(CANDIDATES["linear"](Problem(np.zeros(300, bool), 2, 1, keep=10)), noise, noise.splits(3))
    assert min(loss for _, loss, _ in found.history) > 0.65  # chance is log 2; selecting first gives about 0.5


def test_calibration_matches_statsmodels_with_clustered_errors(rng):
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    line, units = rng.normal(size=300), np.arange(300) // 5
    y, risk = (rng.random(300) < special.expit(0.5 * line + 0.3)).astype(int), special.expit(line)
    predicted, clustered = np.column_stack([1 - risk, risk]), {"cov_type": "cluster", "cov_kwds": {"groups": units}}
    slope = GLM(y, np.column_stack([np.ones(300), line]), Binomial()).fit(**clustered)
    intercept = GLM(y, np.ones(300), Binomial(), offset=line).fit(**clustered)
    for score, fit in ((calibration.calibration_slope, slope), (calibration.calibration_intercept, intercept)):
        found = score(y, predicted)
        assert (found.value, found.std_error(units)) == approx((fit.params[-1], fit.bse[-1]), rel=0.003)
    assert scoring.brier(y, predicted).value == approx(metrics.brier_score_loss(y, risk))
    assert np.isnan(calibration.calibration_slope((line > 0).astype(int), predicted).value)
    for rule, merit in (("youden", metrics.balanced_accuracy_score), ("f1", metrics.f1_score)):
        cut = calibration.best_threshold(y[:25], risk[:25], rule)
        assert merit(y[:25], risk[:25] > cut) == approx(max(merit(y[:25], risk[:25] > other) for other in risk[:25]))


def test_rates_match_carters_example_and_copies_add_no_certainty():
    y, decided = (np.arange(1000) < 10).astype(int), (np.arange(1000) < 1).astype(int)
    found = rates(Predictions(y, np.zeros((1000, 2)), decided, np.arange(1000), y * 0), 0.95)
    assert [found[key][0] for key in ("accuracy", "precision", "sensitivity", "f1")] == approx([0.991, 1, 0.1, 2 / 11])
    assert calibration.net_benefit(y, np.ones(1000), 0.2).value == approx(0.01 - 0.99 / 4)
    hit = np.arange(200) < 30
    once = scoring.share(hit, np.arange(200), 0.95)
    assert once[1:] == approx(tuple(stats.binomtest(30, 200).proportion_ci(method="wilson")), abs=0.001)
    assert scoring.share(np.repeat(hit, 4), np.arange(800) // 4, 0.95) == approx(once)


@pytest.mark.parametrize("name", [*CANDIDATES, "sklearn.svm.SVC", "sklearn.ensemble.ExtraTreesClassifier"])
def test_every_kind_of_pipeline_saves_to_the_same_bytes_and_predicts_alike(rng, name):
    x = rng.normal(size=(90, 2))
    rows, problem = as_rows(x, np.digitize(x[:, 0], [-0.5, 0.5]), rng), Problem(np.zeros(2, bool), 3, 1)
    candidate = CANDIDATES[name](problem) if name in CANDIDATES else estimator(name, problem)
    first, second = (pipeline.fit(candidate, rows, candidate.settings(90)[0]) for _ in range(2))
    assert pickle.dumps(first) == pickle.dumps(second)
    assert (pickle.loads(pickle.dumps(first))(x) == first(x)).all() and first(x).sum(axis=1) == approx(1)


def test_the_saved_model_repeats_the_test_scores_and_notices_strange_tables(rng):
    table = simulated(rng)
    result = run(table, subgroups=["kind"], keep=3, candidates=["boosting"], choose="boosting")
    used, test = pickle.loads(pickle.dumps(result.objects)), table[result.tables["split"].frame.set == "test"]
    reordered = test.assign(kind=pd.Categorical(test.kind, list("wvu"))).iloc[:, ::-1]
    again = apply_model(reordered, used, outcome="y", subgroups=["kind"])
    for key in ("test_score", "test_low", "brier", "calibration_slope", "sensitivity", "kind.u.error_rate"):
        assert again.values[key] == approx(result.values[key])
    wrong = again.tables["predictions"].frame.predicted.to_numpy() != test.y
    assert result.values["kind.u.error_rate"] == approx(wrong[test.kind == "u"].mean())
    assert "new_rows" in failed(apply_model(table, used, outcome="y")) - failed(again)
    assert failed(apply_model(test.drop(columns="y").assign(a=test.a * 100), used)) == {"familiar_values"}
    with pytest.raises(StudyError, match="level of the model's outcome called 'maybe'"):
        apply_model(test.assign(y="maybe"), used, outcome="y")
    masked = apply_model(test, used, outcome="y", subgroups=["kind"], mask_below=30)
    assert not {"sensitivity", "kind.u.error_rate"} & masked.values.keys()


def test_estimators_nest_so_that_a_pipeline_can_be_tuned(rng):
    steps = [
        ["powers", {"estimator": "sklearn.preprocessing.PolynomialFeatures"}],
        ["fit", {"estimator": "sklearn.linear_model.Ridge"}],
    ]
    entry = {
        "estimator": "sklearn.pipeline.Pipeline",
        "parameters": {"steps": steps},
        "search": {"powers__degree": [1, 2]},
    }
    table = simulated(rng).assign(y=lambda t: t.a * t.b)
    values = run(table, candidates=[entry], resampling="bootstrap", repeats=2).values
    assert (values["selected"], values["Pipeline.cv_setting"]) == ("Pipeline", "powers__degree 2")
    assert values["r_squared"] > 0.99 and values["calibration_slope"] == approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"candidates": ["forrest"]}, "Did you mean 'forest'"),
        ({"candidates": ["sklearn.svm.SVM"]}, "no class in sklearn.svm"),
        ({"candidates": ["sklearn.svm.SVR"]}, "not a classifier"),
        ({"candidates": ["math.sqrt"]}, "not a class"),
        ({"candidates": ["sklearn.svm.SVC"] * 2}, "is taken"),
        ({"candidates": [{"estimator": "sklearn.svm.SVC", "search": {"gama": [1]}}]}, "Did you mean 'gamma'"),
        (
            {"candidates": [{"estimator": "sklearn.svm.SVC", "search": {"C": {"low": 0, "high": 1, "log": True}}}]},
            "positive",
        ),
        ({"candidates": [{"estimator": "sklearn.svm.SVC", "parameters": {"C": -1}}]}, "SVC could not be fitted"),
        ({"resampling": "forward"}, "needs `order_by`"),
        ({"resampling": "bootstrap", "order_by": "a"}, "past from the future"),
        ({"choose": "forest"}, "no candidate 'forest'"),
        ({"threshold": 2}, "between 0 and 1"),
        ({"subgroups": ["a"]}, "bands"),
    ],
)
def test_a_mistaken_option_is_named(rng, options, words):
    with pytest.raises(StudyError, match=words):
        run(simulated(rng), **options)
