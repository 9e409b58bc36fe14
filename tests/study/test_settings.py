"""A mistake in a study file gets one message with its file, line, cause and nearest match."""

import pytest

from restudy import StudyError
from restudy.study.plan import Plan
from restudy.study.resources import memory_mb, minutes
from restudy.study.settings import parse_yaml, read_config
from restudy.tasks.options import checked_options

START = "data: data/raw/births.csv\noutcome: bwt\n"


@pytest.fixture
def plan(project, monkeypatch):
    monkeypatch.chdir(project.root)

    def plan(text, **config):
        project.write("config/studies/trial.yaml", text)
        return Plan(read_config(config))

    return plan


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("predictor: [age]", "line 3 (predictor): There is no key 'predictor'. Did you mean 'predictors'?"),
        ("columns:\n  age: {typ: number}", "line 4 (columns.age.typ): There is no key 'typ'. Did you mean 'type'?"),
        ("formats: [html, pfd]", "Did you mean 'pdf'?"),
        ("outcome: low", "line 3: this is not valid YAML: the key 'outcome' is there twice"),
        ("title: a: b", "line 3: this is not valid YAML"),
        ("clean:\n  - filter: age > 1", "line 4 (clean): Add the key 'reason'"),
        ("clean:\n  - filtre: age > 1", "A cleaning step starts with one of: filter"),
        (
            "inference:\n  fit: {method: regresion}",
            "line 4 (inference.fit): There is no method 'regresion'. Did you mean 'regression'?",
        ),
        (
            "inference:\n  regression:\n    fromula: a",
            "line 5 (inference.regression.fromula): There is no regression option 'fromula'. Did you mean 'formula'?",
        ),
        ("inference:\n  fit: {method: mylab.fit}", "not a function under src/"),
        ("inference:\n  overview: {}", "The name 'overview' is taken"),
        ("eda:\n  histogram: {}", "needs the option 'column'"),
        ("weights: lwt\neda:\n  histogram: {column: age}", "cannot honour the study's weights"),
        ("mask_below: 5\neda:\n  histogram: {column: age}", "cannot honour the study's mask_below"),
        ("variants:\n  same: {title: Same}", "A variant must change"),
        ("variants:\n  v:\n    clean: [{filter: a}]", "(variants.v.clean): Add the key 'reason'"),
    ],
)
def test_mistakes_are_named(plan, text, words):
    with pytest.raises(StudyError) as refusal:
        plan(START + text)
    assert words in str(refusal.value) and "trial.yaml" in str(refusal.value)


def test_yaml_means_what_people_mean():
    assert parse_yaml("{a: [no, yes, 007, 2024-01-31, 1e-3, true], 1: on}", "f") == {
        "a": ["no", "yes", "007", "2024-01-31", 0.001, True],
        "1": "on",
    }


def test_default_analyses_need_an_outcome_except_the_overview(plan):
    assert list(plan(START).studies["trial"].analyses) == ["overview", "compare", "regression"]
    assert list(plan("data: a.csv").studies["trial"].analyses) == ["overview"]
    assert list(plan(START + "model: {}").studies["trial"].analyses) == ["overview", "regression"]


def test_a_seed_depends_on_the_config_and_names_alone(plan):
    def seeds(text, **config):
        return {name: job.seed for name, job in plan(text, **config).studies["trial"].analyses.items()}

    usual = seeds(START)
    assert len(set(usual.values())) == 3 and seeds(START + "eda: {}")["compare"] == usual["compare"]
    assert seeds(START, seed=2)["compare"] != usual["compare"]


def test_a_variant_repeats_only_what_differs(plan):
    jobs = plan(
        START + "variants:\n  few: {predictors: [age]}\n  old:\n    clean: [{filter: age > 20, reason: Young}]"
    ).jobs
    assert [name.removeprefix("trial/variants/") for name in jobs if "variants" in name] == [
        "few/inference/regression",
        "old/clean",
        "old/inference/regression",
    ]


def test_cluster_requests_follow_the_data_and_double_on_retry(plan, project):
    small = plan(START).jobs["trial/model/compare"]
    requests = memory_mb(small, 1), minutes(small, 1)
    assert (memory_mb(small, 3), minutes(small, 3)) == (4 * requests[0], 4 * requests[1])
    with (project.root / "data/raw/births.csv").open("r+b") as file:
        file.truncate(10**9)
    assert memory_mb(small, 1) > 10 * requests[0] and minutes(small, 1) > requests[1]


def test_options_are_checked_against_type_hints():
    from restudy.analyses.inference.regression import regression

    assert checked_options(regression, {"auxiliary": "age", "level": 1}) == {"auxiliary": ["age"], "level": 1}
    for options, words in [({"family": "poison"}, "Did you mean 'poisson'"), ({"level": "high"}, "must be a number")]:
        with pytest.raises(StudyError, match=words):
            checked_options(regression, options)
