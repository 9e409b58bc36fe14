import numpy as np
import pandas as pd
import patsy
import pytest

from restudy import StudyError
from restudy.expressions import Expression
from restudy.formula import Design, Formula


@pytest.fixture
def table(rng):
    levels = {name: pd.Categorical(rng.choice(list("uvw"), 80)) for name in "ab"}
    return pd.DataFrame(rng.random((80, 2)) + 1, columns=["x", "z"]).assign(**levels)


@pytest.mark.parametrize("seed", range(25))
def test_random_formulas_span_the_same_space_as_patsy(table, seed):
    rng = np.random.default_rng(seed)
    factors = ["a", "b", "x", "log(z)", "I(x**2)"]
    terms = [rng.choice(["*", ":"]).join(rng.choice(factors, rng.integers(1, 3), replace=False)) for _ in range(3)]
    text = " + ".join(terms) + rng.choice(["", " - 1"])
    ours = Design(Formula.parse(f"~ {text}"), table).matrix(table)
    theirs = np.asarray(patsy.dmatrix(text.replace("log", "np.log"), table))
    assert len({np.linalg.matrix_rank(matrix) for matrix in (ours, theirs, np.hstack([ours, theirs]))}) == 1


def test_terms_are_named_as_their_columns(table):
    table = table.rename(columns={"x": "dose (mg) + 1", "z": "Solar.R"})
    design = Design(Formula.parse("y ~ `dose (mg) + 1` * a + Solar.R"), table)
    assert design.names == [
        "(Intercept)",
        "dose (mg) + 1",
        "a[v]",
        "a[w]",
        "Solar.R",
        "dose (mg) + 1:a[v]",
        "dose (mg) + 1:a[w]",
    ]


@pytest.mark.parametrize("text", ["open('x', 'w')", "x.real.imag", "[v for v in x]", "(lambda: 1)()", "x[0]", "x = 1"])
def test_python_is_never_run(table, text):
    with pytest.raises(StudyError):
        Expression(text)(table)


@pytest.mark.parametrize("seed", range(20))
def test_conditions_treat_missing_as_sql_does(seed):
    import sqlite3

    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.choice([0, 1, 2, np.nan], (40, 2)), columns=["p", "q"])

    def condition(depth):
        if not depth:
            return (
                f"{rng.choice(['p', 'q', 'p + q', '-p * q'])} "
                f"{rng.choice(['< 1', '>= q', '== 2', '!= 0', 'in (0, 2)'])}"
            )
        return f"{rng.choice(['', 'not '])}({condition(depth - 1)} {rng.choice(['and', 'or'])} {condition(depth - 1)})"

    text, database = condition(2), sqlite3.connect(":memory:")
    table.to_sql("t", database)
    expected = pd.array([row[0] for row in database.execute(f"select {text} from t")], "boolean")
    pd.testing.assert_extension_array_equal(Expression(text)(table).array, expected)


def test_functions_keep_missing_missing():
    table = pd.DataFrame({"x": [0, 4, np.nan], "day": pd.to_datetime(["2020-03-01", None, "2021-01-01"])})
    expected = {
        "log2(x) if x > 0 else -1": [-1, 2, None],
        "x ^ 0": [1, 1, None],
        "cut(x, [4])": ["<4", "≥4", None],
        "day - '2020-02-28'": [2, None, 308],
        "'high' if x > 1 else 'low'": ["low", "high", None],
        "missing(x) | year(day) == 2020": [True, None, True],
    }
    for text, values in expected.items():
        assert [None if pd.isna(value) else value for value in Expression(text)(table)] == values, text


def test_a_level_that_does_not_exist_is_a_slip(table):
    with pytest.raises(StudyError, match="no level of 'a' called 'uu'"):
        Expression("a == 'uu'")(table)
