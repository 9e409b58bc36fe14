"""The networks on tables with a planted truth, and their guards against leakage."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from restudy import StudyError
from restudy.analyses.networks.cases import TEST, TRAINING, table_cases
from restudy.analyses.networks.encoders import autoencoder, centroid_encoder
from restudy.analyses.networks.feedforward import convolutional_network, multilayer_network
from restudy.analyses.networks.recurrent import recurrent_network, windows

QUICK = {"learning_rate": 0.02, "epochs": 15, "batch_size": 64}


@pytest.fixture
def product(rng):
    a, b, noise = rng.normal(size=(3, 600))
    return pd.DataFrame({"a": a, "b": 1000 * b, "y": 50 + 10 * a * b + 3 * noise})


def test_multilayer_network_nears_the_planted_noise_where_a_line_cannot(product, rng):
    values = multilayer_network(product, rng, outcome="y", **QUICK).values
    assert 2.4 < values["network.rmse"] < 4.5
    assert values["gap_high"] < 0
    assert values["updates_per_epoch"] == 6  # 360 rows in batches of 64


def test_a_network_stopped_while_learning_says_so(product, rng):
    for epochs in (2, 8):
        checks = multilayer_network(product, rng, outcome="y", epochs=epochs).checks
        assert not next(check for check in checks if check.id == "training_settled").passed


def test_an_outcome_that_only_the_group_gives_away_is_not_predicted(rng):
    people = pd.DataFrame(rng.normal(size=(100, 6)), columns=list("abcdey")).assign(clinic=range(100))
    visits = people.loc[people.index.repeat(4)].reset_index(drop=True)
    visits[list("abcde")] += rng.normal(0, 0.01, (400, 5))
    values = multilayer_network(visits, rng, outcome="y", group="clinic", patience=None, **QUICK).values
    assert values["network.rmse"] > 0.9 * values["baseline.rmse"]


@pytest.mark.parametrize("common_scale", [False, True])
def test_the_latest_rows_are_the_test_and_do_not_touch_the_scaling(product, rng, common_scale):
    product["day"] = np.arange(600)[::-1]
    changed = product.assign(b=product.b.where(product.day < 480, 1e9 + product.b))
    first, second = (
        table_cases(each, rng, "y", order_by="day", common_scale=common_scale) for each in (product, changed)
    )
    assert ((first.part == TEST) == (product.day >= 480)).all()
    assert (first.x[first.part == TRAINING] == second.x[second.part == TRAINING]).all()


def test_gaps_and_categories_are_taken_and_missing_outcomes_counted(example, rng):
    penguins = example("eda/penguins.csv")
    result = multilayer_network(penguins, rng, outcome="sex", **QUICK)
    assert result.values["n"] == penguins.sex.count()
    assert result.values["network.accuracy"] > 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": [0]}, "`hidden` must be above 0"),
        ({"epochs": 0}, "`epochs` must be above 0"),
        ({"dropout": 1}, "`dropout` must be"),
        ({"momentum": 0.9}, "goes with"),
        ({"optimizer": "sgd", "learning_rate": 1000}, "no longer finite"),
        ({"predictors": ["a", "y"]}, "also among the predictors"),
    ],
)
def test_bad_options_are_named(product, rng, options, message):
    with pytest.raises(StudyError, match=message):
        multilayer_network(product, rng, outcome="y", **options)


def test_convolutional_network_tells_planted_bars_apart_in_oblong_images(rng):
    images, upright = rng.normal(0, 0.1, (200, 5, 7)), np.arange(200) % 2 == 0
    for image, stands, row, column in zip(
        images, upright, rng.integers(3, size=200), rng.integers(5, size=200), strict=True
    ):
        image[row : row + (3 if stands else 1), column : column + (1 if stands else 3)] += 1
    data = pd.DataFrame(images.reshape(200, -1)).add_prefix("p").assign(upright=upright)
    values = convolutional_network(data, rng, outcome="upright", width=7, channels=[8], epochs=15, batch_size=16).values
    assert values["network.accuracy"] > 0.9
    assert values["parameters"] == (9 * 8 + 8) + (8 * 3 * 4 * 32 + 32) + (32 * 2 + 2)
    with pytest.raises(StudyError, match="35 pixels do not fill a square"):
        convolutional_network(data, rng, outcome="upright")


def test_windows_end_at_the_row_named():
    found = windows(np.arange(5.0)[:, None], last=np.array([0, 4]), lengths=np.array([1, 3]))
    np.testing.assert_array_equal(found[:, :, 0], [[0, np.nan, np.nan], [2, 3, 4]])


def test_recurrent_network_reaches_the_planted_noise_and_no_further(rng):
    x, noise = rng.normal(size=(2, 600))
    series = pd.DataFrame({"t": range(600), "x": x, "y": 3 * np.roll(x, 2) + noise}).sample(frac=1, random_state=rng)
    values = recurrent_network(series, rng, outcome="y", order_by="t", window=3, **QUICK).values
    assert values["network.rmse"] == approx(1, abs=0.3)
    assert values["linear.rmse"] == approx(1, abs=0.2)
    with pytest.raises(StudyError, match="same 't'"):
        recurrent_network(series.assign(t=series.t // 2), rng, outcome="y", order_by="t")


@pytest.mark.parametrize(("signal", "low", "high"), [(0, 0.25, 0.75), (3, 0.9, 1)])
def test_a_sequence_label_is_predicted_once_and_never_read(rng, signal, low, high):
    unit = np.repeat(np.arange(200), rng.integers(2, 6, 200))
    data = pd.DataFrame({"unit": unit, "t": range(len(unit)), "y": unit % 2})
    data["x"] = signal * data.y + rng.normal(size=len(unit))
    values = recurrent_network(data, rng, outcome="y", order_by="t", group="unit", **QUICK).values
    assert (values["n"], values["shortest"], values["longest"]) == (200, 2, 5)
    assert low <= values["network.accuracy"] <= high


def test_autoencoder_unfolds_a_planted_surface_and_its_linear_version_is_pca(rng):
    u, v = rng.uniform(-1, 1, (2, 500))
    surface = pd.DataFrame({"u": 1.5 * u, "v": 1.2 * v, "w": u**2 + v**2})
    values = autoencoder(surface, rng, common_scale=True, epochs=40).values
    assert values["autoencoder.error"] < values["pca.error"] / 3
    assert values["angle"] < 0.1
    assert values["linear.error"] == approx(values["pca.error"], rel=1e-3)


def test_centroid_encoder_finds_a_class_that_the_main_components_miss(rng):
    loud = np.repeat(rng.normal(size=(400, 2)), 3, axis=1) + rng.normal(0, 0.1, (400, 6))
    data = pd.DataFrame(loud).add_prefix("x").assign(kind=np.arange(400) % 2)
    data["quiet"] = data.kind + rng.normal(0, 0.1, 400)
    values = centroid_encoder(data, rng, outcome="kind", epochs=15).values
    assert values["accuracy"] > 0.95 > 0.75 > values["pca.accuracy"]
