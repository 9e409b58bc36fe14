"""The demonstrations' own arithmetic, against closed forms and other libraries."""

import numpy as np
import pytest
import torch
from pytest import approx
from scipy.signal import correlate

from handbook.deep_learning import onnx_format
from handbook.deep_learning.calculus import network_arithmetic, valley_path
from handbook.deep_learning.deployment import beyond_one_machine
from handbook.deep_learning.layers import intrinsic_dimension, separable
from handbook.deep_learning.memory import lstm_steps
from handbook.deep_learning.vision import convolve
from restudy.algorithms.networks.architectures import dense
from restudy.algorithms.networks.training import outputs, seeded, tensor


def test_the_arithmetic_agrees_with_pytorch_and_the_closed_form(rng):
    result = network_arithmetic(rng)
    assert all(check.passed for check in result.checks)
    assert result.values["softmax.loss"] == approx(np.log(np.exp([2, 0.5, -1]).sum()) - 0.5)
    assert result.values["plain.distance"] == approx((1 - 0.015) ** 100)


def test_adams_first_step_is_the_rate_in_every_direction():
    path = valley_path(torch.optim.Adam, 100, lr=0.015)
    assert path[1] - path[0] == approx([0.015, -0.015])


def test_exclusive_or_is_not_separable_and_conjunction_is():
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    assert not separable(corners, np.array([0, 1, 1, 0]))
    assert separable(corners, np.array([0, 0, 0, 1]))


def test_a_plane_in_five_coordinates_has_dimension_two(rng):
    assert intrinsic_dimension(rng.random((2000, 2)) @ rng.normal(size=(2, 5))) == approx(2, abs=0.15)


def test_convolution_matches_scipy(rng):
    image, filters = rng.normal(size=(2, 5, 4)), rng.normal(size=(1, 2, 3, 3))
    found = convolve(tensor(image), tensor(filters), torch.tensor([2.0]))
    assert found.numpy() == approx(correlate(image, filters[0], "valid") + 2, abs=1e-5)


def test_lstm_equations_match_pytorch(rng):
    with seeded(rng), torch.no_grad():
        cell, x = torch.nn.LSTM(2, 3), torch.randn(6, 2)
        assert lstm_steps(cell, x)["Cell state"][-1].numpy() == approx(cell(x)[1][1][0].numpy(), abs=1e-6)


def test_workers_and_the_exported_file_match_the_serial_network(example, rng):
    result = beyond_one_machine(example("common/digits.csv").astype({"digit": "category"}), rng, outcome="digit")
    assert all(check.passed for check in result.checks)
    assert result.tables["halves"].frame.values_exchanged.tolist() == [16 * 8 * 64, 16 * 16 * 64]


def test_onnx_runtime_accepts_the_exported_file(rng):
    runtime = pytest.importorskip("onnxruntime")
    with seeded(rng):
        model, x = dense([3, 200, 2]), torch.randn(5, 3)
    (scores,) = runtime.InferenceSession(onnx_format.export(model)).run(None, {"x0": x.numpy()})
    assert scores == approx(outputs(model, x).numpy(), abs=1e-5)
