from pytest import approx

from handbook.clustering import centres, geometry, steps


def test_partition_counts_match_carter_table_5_1(example):
    result = centres.objectives(example("common/iris.csv"), columns=["petal_length", "sepal_width"])
    assert result.tables["partitions"].frame["partitions"][:4].tolist() == [127, 9330, 42_355_950, 3_791_262_568_401]


def test_five_points_merge_as_in_carter_5_5_3():
    result = steps.merges(distances=[4.03, 0.71, 1.80, 3.91, 4.72, 5.10, 1.41, 1.80, 4.61, 4.47])
    assert result.tables["step_2"].frame.loc["(1, 3)"].tolist() == [0, 4.03, 1.80, 3.91]
    assert result.values == {"k": 2, "below": 1.80, "above": 3.91}


def test_graph_cuts_match_phillips_10_3():
    assert geometry.graph_cuts().values == approx({"best": 0.366667, "lopsided": 1.1, "by_degrees": 0.202020}, abs=1e-6)


def test_the_guarantees_hold(example, rng):
    results = [
        geometry.voronoi(rng),
        geometry.stolen_areas(),
        centres.farthest_first(rng),
        steps.em_rounds(example("eda/faithful.csv"), column="eruptions", means=[3.0, 3.5]),
    ]
    assert all(check.passed for result in results for check in result.checks)


def test_medians_resist_outliers_and_shifts_remove_noise(rng):
    moves, errors = centres.pull_of_outliers(rng).values, steps.shifting(rng).values
    assert moves["k_means"] > 2 * max(moves["k_median"], moves["k_medians"], moves["pam"])
    assert errors["after"] < errors["before"] / 2
