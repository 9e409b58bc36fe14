"""The claims that the chapter on classification makes of its demonstrations."""

from pytest import approx

from handbook.classification import approach_to_bayes, exclusive_or, halfspaces, kernel_trick, surrogate_losses


def test_least_squares_fails_on_separable_points(rng):
    values = halfspaces(rng).values
    assert values["separator_wrong"] == 0 < values["least_squares_wrong"]


def test_an_outlier_turns_the_squared_hinge_most(rng):
    values = surrogate_losses(rng).values
    assert values["squared_hinge.turn"] > max(values["hinge.turn"], values["smoothed_hinge.turn"])


def test_only_the_network_learns_exclusive_or(rng):
    values = exclusive_or(rng).values
    assert values["network_wrong"] == 0 < values["perceptron_wrong"]


def test_naive_bayes_approaches_the_optimum(rng):
    values = approach_to_bayes(rng, repeats=2).values
    assert values["last"] == approx(values["optimum"], abs=0.003)


def test_the_lift_gives_the_kernel_and_the_sigmoid_fails_mercers_condition(rng):
    result = kernel_trick(rng)
    assert result.checks[0].passed and result.values["lifted_wrong"] == 0
    assert list(result.tables["mercer"].frame.smallest_eigenvalue < 0) == [False] * 4 + [True]
    assert result.values["pair_eigenvalue"] == approx(-0.090867, abs=1e-6)  # of [[tanh 1, tanh 2], [tanh 2, tanh 4]]
