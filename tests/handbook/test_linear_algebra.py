"""The demonstrations against the texts' numbers and closed forms, and the claims that the chapter makes of them."""

import numpy as np
from pytest import approx

from handbook.linear_algebra import arithmetic, bases, calculus, round_off, solving, spectra
from handbook.linear_algebra.parts import A, B


def checked(result):
    """The values and the tables, once every check has passed."""
    assert [check.id for check in result.checks if not check.passed] == []
    return result.values, {key: table.frame for key, table in result.tables.items()}


def test_arithmetic_matches_languages_and_phillips():
    values, tables = checked(arithmetic.basic_operations())
    assert values["dot"] == approx(1 - np.pi)
    assert (A @ B).tolist() == [[22, 18, 28], [62, 54, 32], [22, 20, -12]]
    norms = [15, 8.88819441732, 7, *[10.9544511501] * 3, *[10.704642743] * 2]
    assert list(tables["norms"].value.drop([2, 3])) == approx(norms)


def test_operation_counts_match_closed_forms(rng):
    checked(arithmetic.computing_cost(rng, size=20))
    n = 12
    assert arithmetic.operation_counts(n) == (
        (4 * n**3 - 3 * n**2 - n) / 6,
        n * (n + 1) * (2 * n + 1) / 6,
        2 * n**2 - n,
    )


def test_round_off_matches_carter():
    values, tables = checked(round_off.finite_precision())
    assert list(tables["surprises"].result[:6]) == ["inf", "0", "nan", "-128", "0", "-1.11022e-16"]
    assert list(tables["formats"].epsilon) == [2**-10, 2**-23, 2**-52]
    assert 1e-9 < values["best_step"] < 1e-7
    assert (tables["condition"]["its logarithm"] - tables["condition"]["digits lost"]).between(0, 4).all()


def test_pivoting_and_reuse_behave_as_the_chapter_says(rng):
    _, tables = checked(solving.elimination_steps(rng))
    tiny, wilkinson = tables["pivoting"].itertuples()
    assert tiny.partial < 1e-10 < 1e-7 < tiny.none and wilkinson.complete < 1e-12 < 1e-4 < wilkinson.partial
    _, kept, inverse = tables["reuse"]["relative residual"]
    assert inverse > 1e5 * kept
    assert list(tables["determinants"]["from LU"][:3]) == approx([8, -102, 0])


def test_sparse_storage_matches_carter_and_refinement_recovers_accuracy(rng):
    values, tables = checked(solving.sparse_systems(rng))
    assert (values["stored"], values["dense"]) == (24, 25)
    fill, refined = tables["incomplete"]["fill-in"], tables["incomplete"].iloc[:, -1]
    assert fill[2] < fill[1] < fill[0] / 2 and refined[1] < 1e-12 < refined[2] < 1e-2


def test_cholesky_fits_match_lm_in_r(example):
    _, tables = checked(solving.definite_systems(example("regression/braking.csv"), x="speed", y="dist"))
    assert list(tables["fits"]["by Cholesky"]) == ["(−17.58, 3.932)", "(2.47, 0.9133, 0.09996)"]


def test_span_matches_phillips_and_the_stable_methods_win():
    _, tables = checked(bases.orthonormal_bases())
    assert tables["span"].iloc[0].tolist()[1:] == ["(1, −2)", 0, 2, 2]
    losses, errors = tables["losses"].iloc[-1], tables["errors"].iloc[-1]
    assert losses.Householder < 1e-14 < losses.modified < 1e-8 < losses.classical
    assert errors.QR < 1e-8 < 1e-6 < errors["normal equations"]


def test_svd_matches_phillips():
    values, tables = checked(bases.rotate_stretch_rotate())
    assert list(values.values()) == approx([8.16552039, 2.30743942, 6.391628704703714])
    assert tables["stages"].vector[3] == "(3.882, 2.426, −3.153, −3.155)"


def test_planted_signals_are_separated(rng):
    assert bases.signal_separation(rng).values["least_correlation"] > 0.99


def test_eigenvalues_and_rates_match_theory():
    values, tables = checked(spectra.eigenvalue_facts())
    assert list(tables["jordan"].geometric) == [2, 1] and values["rest"] == "(1.75, 2.5)"
    values, tables = checked(spectra.eigenvalue_iterations())
    assert (values["rate"], values["rayleigh_rate"]) == approx((values["ratio"], values["ratio"] ** 2), rel=1e-3)
    assert tables["variants"].difference.max() < 1e-12


def test_calculus_matches_languages_and_phillips():
    values, tables = checked(calculus.derivatives_and_integrals())
    assert (values["at_one"], tables["symbolic"].result[1]) == (57344, "(2/3)x³")
    assert list(tables["gradient"]["partial derivative"]) == approx([18 - 2 * np.e, -24, -6 * np.e])
    assert (values["steepest_at"], values["steepest"]) == approx((0, values["gradient_length"]))
    assert list(tables["critical"].kind) == ["Global minimum", *["Local minimum"] * 3, *["Saddle"] * 4, "Local maximum"]
    assert list(tables["areas"].quadrature) == approx([0.682689, 0.975002, 0], abs=1e-6)
