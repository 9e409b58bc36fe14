"""What the chapter on getting and preparing data claims, against the texts, R 4.2 and planted truths."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from handbook.data import demonstrations, sources
from restudy.intake.clean import clean
from restudy.study.jobs import Study
from restudy.study.settings import read_study
from restudy.study.source import Source

pytestmark = pytest.mark.usefixtures("in_repository")


@pytest.fixture(scope="module")
def chapter():
    """Clean one of the chapter's tables as the workflow does, from its own file or from another."""
    path, jobs = Path("config/handbook/data.yaml"), {}

    def cleaned(name, file=None):
        if not jobs:
            jobs.update(Study("handbook/data", path, read_study(path), 1, Source()).cleaned)
        job = jobs[name]
        file = Path(file or job.needs[0].settings["source"]["path"])
        joined = {other: cleaned(other) for other in job.settings["joined"]}
        return clean(file, job.settings, joined, np.random.default_rng(0), file.name)[0]

    return cleaned


@pytest.mark.parametrize("other", ["airports_tsv", "airports_fixed", "airports_excel"])
def test_every_format_gives_the_same_frame(chapter, other):
    pd.testing.assert_frame_equal(chapter(other), chapter("airports"))


def test_monthly_means_match_aggregate_in_r(chapter):
    assert list(chapter("months").ozone) == approx([23.6, 29.4, 59.1, 60.0, 31.4])


def test_derived_weekdays_match_the_calendar(chapter):
    orders = chapter("orders")
    assert list(orders.weekday) == list(orders.joined.dt.day_name().str[:3])


def test_the_rules_for_heights_read_answers_as_a_person_would(chapter, tmp_path):
    kept = {"5' 4\"": 64, "6'": 72, "5 feet 7inches": 67, "165cm": 64.96, "1.7": 66.93, "6": 72, "70.5": 70.5}
    pd.DataFrame({"height": [*kept, "5.5", "5'12", ">9000", "511", "2'3"]}).to_csv(tmp_path / "a.csv", index=False)
    assert list(chapter("heights", tmp_path / "a.csv").inches) == approx(list(kept.values()), abs=0.005)


def test_the_rules_for_houses_rest_on_facts_of_the_table(chapter):
    houses, filled = chapter("houses"), chapter("houses_filled")
    assert set(houses.wiring[houses.built > 1980].dropna()) == {"SBrkr"}
    split = demonstrations.split_on_absence(filled, outcome="price", column="fireplace_grade")
    assert split.values["level"] == "none"


def test_the_api_gives_back_what_was_served(example):
    airports = example("data/airports.csv")
    values = (result := sources.paged_api(airports, key="airport", per_page=4)).values
    assert result.tables["rows"].frame.to_numpy().tolist() == airports.to_numpy().tolist()
    assert (values["replies"], values["first_request"]) == (2, "/robots.txt")


def test_the_scraped_table_matches_carters_figure_2_6():
    result = sources.scraped_page()
    assert list(result.tables["rows"].frame.Women) == [1, 0, 4, 1, 3] and result.values == {"rows": 21, "most": 18}


def test_a_pdf_and_a_sharp_picture_are_read_exactly(example):
    result = sources.pdf_and_picture(example("data/airports.csv"), line="It flew 1400 miles.", resolutions=[200])
    assert list(result.tables["matches"].frame.recovered) == [35, 4]


def test_carters_figure_2_9_survives_the_round_trip(rng):
    wide = pd.DataFrame({"student": ["A", "B"], "test1": [72, 90], "test2": [75, 92], "test3": [69, 98]})
    values = demonstrations.round_trip(wide, rng, keys=["student"], stacked=["test1", "test2", "test3"]).values
    assert (values["long_rows"], values["differing"]) == (6, 0)


def test_only_multiple_imputation_covers_the_true_mean(rng):
    values = demonstrations.imputation_coverage(rng).values
    assert values["complete.bias"] < -0.15 and abs(values["multiple.bias"]) < 0.04
    assert values["regression.coverage"] < 0.88 < values["multiple.coverage"]


def test_scaling_pitfalls_match_their_closed_forms(rng):
    table = pd.DataFrame({"a": np.arange(10.0, 0, -1), "b": rng.normal(size=10)})
    values = demonstrations.scaling_pitfalls(table, rng, columns=["a", "b"]).values
    assert values == approx({"centring_gap": 0, "noise_share": 1 / 3, "squeezed_range": 8 / 99})


def test_squares_separate_the_rings(rng):
    values = demonstrations.rings_made_separable(rng).values
    assert values["degree_1"] < 0.8 and values["degree_2"] == 1


def test_biases_match_the_covariance_formula(rng):
    z = np.linspace(-8, 8, 2001)
    density, willing = np.exp(-(z**2) / 2), 1 / (1 + np.exp(z))
    volunteers, answering = (12 * np.average(z, weights=density * p) for p in (willing, 0.6 + 0.4 * willing))
    expected = {"random": 0, "volunteers": volunteers, "non-response": answering, "miscalibrated": 3, "corrected": 0}
    assert demonstrations.sampling_biases(rng).values == approx(expected, abs=0.12)
