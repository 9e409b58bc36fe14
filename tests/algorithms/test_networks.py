"""Training, layers and estimators, against closed forms and the texts' numbers."""

import numpy as np
import pytest
import torch
from pytest import approx
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from restudy.algorithms.networks import backpropagation
from restudy.algorithms.networks.architectures import Inception, Recurrent, dense
from restudy.algorithms.networks.estimators import NetworkClassifier, NetworkRegressor
from restudy.algorithms.networks.training import Recipe, outputs, parameter_count, seeded, tensor, train, usual_loss
from restudy.algorithms.networks.transformers import END, PAD, START, Translator, generate, positional_encoding


@pytest.fixture(autouse=True)
def _seeded(rng):
    with seeded(rng):
        yield


def test_seeding_repeats_and_leaves_the_global_state_alone():
    before, draws = torch.get_rng_state(), []
    for seed in (1, 1, 2):
        with seeded(np.random.default_rng(seed)):
            draws.append(torch.rand(1).item())
    assert draws[0] == draws[1] != draws[2]
    assert torch.equal(torch.get_rng_state(), before)


def test_forward_pass_matches_carter_9_2():
    layers = [(np.array([[3, -2], [1, 4]]), np.array([1, 1])), (np.array([[-4, 0], [3, 1]]), np.array([-2, 2]))]
    inputs, sums = backpropagation.forward(layers, np.array([-2, -4]))
    assert [sums[0].tolist(), inputs[1].tolist(), sums[1].tolist()] == [[3, -17], [3, 0], [-14, 11]]


def test_backpropagation_matches_finite_differences(rng):
    layers = [(rng.normal(size=shape), rng.normal(size=shape[0])) for shape in [(4, 3), (3, 4), (2, 3)]]
    x, y = rng.normal(size=(5, 3)), rng.normal(size=(5, 2))
    gradients, start = backpropagation.backward(layers, x, y), backpropagation.squared_error(layers, x, y)
    for array, gradient in zip(sum(layers, ()), sum(gradients, ()), strict=True):
        for place in np.ndindex(array.shape):
            array[place] += 1e-7
            assert (backpropagation.squared_error(layers, x, y) - start) / 1e-7 == approx(gradient[place], abs=1e-3)
            array[place] -= 1e-7


def test_l2_on_one_layer_gives_the_ridge_solution_with_a_free_intercept(rng):
    x = rng.normal(size=(50, 2))
    x -= x.mean(axis=0)
    y, model = 5 + x @ [1, -2], dense([2, 1])
    train(model, (tensor(x), tensor(y)), Recipe(80, 0.1, 50, "sgd", l2=0.5))
    assert model[0].weight[0].tolist() == approx(
        np.linalg.solve(x.T @ x / 50 + 0.5 * np.eye(2), x.T @ y / 50), abs=1e-4
    )
    assert model[0].bias.item() == approx(5, abs=1e-4)


def test_l1_on_one_standardized_input_gives_the_soft_threshold():
    x, model = torch.tensor([[-1.0], [1]]), dense([1, 1])
    train(model, (x, 2 * x), Recipe(80, 0.1, 2, "sgd", l1=1))
    assert model[0].weight.item() == approx(2 - 1 / 2, abs=1e-4)


def test_early_stopping_waits_its_patience_and_restores_the_best_weights():
    training, validation = ((torch.randn(30, 5), torch.randn(30)) for _ in range(2))
    model = dense([5, 32, 1])
    history = train(model, training, Recipe(200, 0.02, patience=5), validation)
    assert len(history.validation) == history.best_epoch + 5
    assert usual_loss(outputs(model, validation[0]), validation[1]).item() == min(history.validation)


def test_the_rate_falls_tenfold_after_each_stall():
    rows = torch.randn(10, 2), torch.randn(10)
    history = train(dense([2, 1]), rows, Recipe(7, 1e-5, optimizer="sgd", decay_after=2), rows)
    assert history.rates == approx([1e-5] * 3 + [1e-6] * 2 + [1e-7] * 2)


@pytest.mark.parametrize("cell", ["simple", "lstm"])
def test_padding_does_not_change_a_recurrent_answer(cell):
    model, x = Recurrent(2, 4, 1, cell), torch.randn(1, 3, 2)
    assert model(torch.cat([x, torch.full((1, 4, 2), torch.nan)], dim=1)).item() == approx(model(x).item(), abs=1e-6)


def test_inception_has_the_parameters_counted_by_hand():
    assert parameter_count(Inception(16, None)) == (1 + 9 + 25 + 1) * 16 * 4 + 4 * 4
    assert parameter_count(Inception(16, 4)) == 4 * (16 * 4 + 4) + (9 + 25) * 4 * 4 + 2 * 4


def test_positional_encoding_matches_its_formula():
    assert positional_encoding(4, 4)[3].tolist() == approx([np.sin(3), np.cos(3), np.sin(0.03), np.cos(0.03)], abs=1e-6)


@pytest.mark.parametrize("positions", [True, False])
def test_the_decoder_cannot_see_ahead_and_sees_order_only_through_positions(positions):
    model, source, written = (
        Translator(8, positions=positions),
        torch.tensor([[3, 4, 5]]),
        torch.tensor([[START, 6, 7]]),
    )
    scores = model.encode(source)(written)
    assert torch.allclose(model.encode(source)(written[:, :2]), scores[:, :2], atol=1e-5)
    assert torch.allclose(model.encode(source.flip(1))(written), scores, atol=1e-5) != positions


def test_generation_stops_each_row_at_its_own_end():
    def count_down(written):
        return torch.eye(6)[written - 1]

    assert generate(count_down, torch.tensor([[5], [3]]), 4).tolist() == [[4, 3, END, PAD], [END, PAD, PAD, PAD]]


def test_estimators_learn_a_planted_product_on_any_scale(rng):
    z = rng.normal(size=(300, 2))
    x, y = 1000 * z + 5000, z[:, 0] * z[:, 1]
    options = {"epochs": 20, "learning_rate": 0.02}
    assert cross_val_score(NetworkRegressor(**options), x, 100 * y + 900, cv=2).min() > 0.7
    labels = np.where(y > 0, "same", "opposite")
    classifier = NetworkClassifier(**options).fit(x[:200], labels[:200])
    assert classifier.score(x[200:], labels[200:]) > 0.85
    assert (clone(classifier).fit(x[:200], labels[:200]).predict_proba(x) == classifier.predict_proba(x)).all()
