"""The chapter's analyses against R 4.2, SciPy, the texts' worked examples and cases small enough to do by hand."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from restudy import StudyError
from restudy.algorithms.density import binned_density, normal_bandwidth
from restudy.analyses.eda import graphics, maps, relations, shapes, smoothing, summaries, words


def test_describe_matches_carter_and_r_on_galton(example):
    values = summaries.describe(example("eda/galton.csv", family={"type": "text"}), columns=["height"]).values
    assert (values["height.mean"], values["height.sd"]) == approx((66.7607, 3.58292), rel=1e-5)
    assert [values[f"height.{key}"] for key in ("minimum", "q1", "median", "q3", "maximum")] == approx(
        [56, 64, 66.5, 69.7, 79]
    )
    assert values["height.weighted_mean"] == approx(values["height.mean"])
    assert values["height.sd_population"] == approx(3.58292 * np.sqrt(897 / 898), rel=1e-5)


def test_whole_weights_act_like_repeated_rows():
    table = pd.DataFrame({"x": [1.0, 2, 10], "w": [1, 1, 2], "g": pd.Categorical(list("aab"))})
    result = summaries.describe(table, weights="w")
    assert result.values["x.weighted_mean"] == approx(np.mean([1, 2, 10, 10]))
    assert list(result.tables["levels"].frame.share) == approx([0.5, 0.5])


def test_two_way_table_matches_r(example):
    frame = summaries.frequencies(example("eda/penguins.csv"), column="species", by="island").tables["crossed"].frame
    assert frame.to_numpy().tolist() == [[44, 56, 52, 152], [0, 68, 0, 68], [124, 0, 0, 124], [168, 124, 52, 344]]


def test_simpsons_paradox_in_carter_table_4_1(example):
    options = {"events": "hits", "trials": "at_bats", "by": "player", "within": "season"}
    batting = example("eda/batting.csv")
    result = summaries.stratified_rates(batting, **options)
    assert list(result.tables["rates"].frame.rate) == approx(
        [0.25, 0.253041, 0.314433, 0.321429, 0.309524, 0.270417], abs=1e-6
    )
    assert result.values["reverses"] and result.values["Justice.standardized"] > result.values["Jeter.standardized"]
    assert not summaries.stratified_rates(batting.assign(at_bats=600), **options).values["reverses"]


def test_histogram_counts_and_skewness():
    result = shapes.histogram(pd.DataFrame({"x": [0, 1, 1, 2, 10]}), column="x", bins=[2])
    assert list(result.tables["bins"].frame.n) == [4, 1]
    assert result.values["skewness"] == approx(stats.skew([0, 1, 1, 2, 10]))
    assert result.values["shape"] == "skewed to the right"


@pytest.mark.parametrize("seed", range(5))
def test_stems_and_leaves_give_the_rounded_values_back(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(rng.normal(), 10.0 ** rng.integers(-1, 3), 50)
    result = shapes.stem_and_leaf(pd.DataFrame({"x": values}), column="x")
    read = [
        int((stem + leaf).replace("−", "-"))
        for stem, leaves in result.tables["stems"].frame.to_numpy()
        for leaf in leaves
    ]
    assert read == list(np.round(np.sort(values) / result.values["leaf_unit"]))


def test_empirical_cdf_matches_scipy(rng):
    values = rng.poisson(4, 60)
    steps = shapes.empirical_cdf(pd.DataFrame({"x": values}), column="x").tables["steps"].frame
    expected = stats.ecdf(values).cdf
    assert (list(steps.value), list(steps.share)) == (approx(expected.quantiles), approx(expected.probabilities))


def test_quantile_plot_matches_r_qqnorm(rng):
    values = rng.exponential(size=20)
    found = shapes.qq_plot(pd.DataFrame({"x": values}), columns=["x"]).tables["quantiles"].frame
    assert list(found.observed) == approx(np.sort(values))
    assert list(found.normal[:2]) == approx([-1.959964, -1.439531])  # qnorm(ppoints(20))


def test_box_and_violin_quartiles_by_hand():
    table = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, 7, 8, 30]})
    boxes = shapes.box_plot(table, column="x")
    assert boxes.tables["fences"].frame.iloc[0, 2:].tolist() == [-3, 3, 5, 7, 13, 1]
    assert list(boxes.tables["beyond"].frame.value) == [30]
    assert shapes.violin_plot(table, column="x").tables["quartiles"].frame.iloc[0, 2:].tolist() == [3, 5, 7]


@pytest.mark.parametrize("dimensions", [1, 2])
def test_binned_density_matches_the_direct_sum(rng, dimensions):
    x = rng.gamma(2, size=(80, dimensions))
    bandwidth = normal_bandwidth(x)
    places, density = binned_density(x, bandwidth)
    grid = np.stack(np.meshgrid(*places, indexing="ij"), axis=-1)[..., None, :]
    assert (
        np.abs(density - stats.norm.pdf(grid, x, bandwidth).prod(axis=-1).mean(axis=-1)).max() < 0.005 * density.max()
    )


def test_density_finds_planted_modes(rng):
    x = np.concatenate([rng.normal(centre, 0.3, 300) for centre in (0, 4, 8)])
    values = smoothing.kernel_density(pd.DataFrame({"x": x}), columns=["x"], scales=[1, 6]).values
    assert (values["modes_1"], values["modes_2"]) == (3, 1)


def test_correlations_match_carter_and_only_pearson_ignores_units(example):
    galton = example("eda/galton.csv", family={"type": "text"})
    pair = {"columns": ["mother", "father"]}
    inches, centimetres = (
        relations.correlations(table, **pair) for table in (galton, galton.assign(father=galton.father * 2.54))
    )
    assert (inches.values["strongest"], centimetres.values["strongest"]) == approx((0.0736646, 0.0736646), rel=1e-5)
    assert centimetres.tables["covariance"].frame.iloc[0, 1] == approx(
        2.54 * inches.tables["covariance"].frame.iloc[0, 1]
    )
    assert smoothing.scatter_matrix(galton, **pair).values["r.mother.father"] == approx(0.0736646, rel=1e-5)


def test_dropping_a_collinear_column_moves_its_twin_by_the_omitted_variable_formula(rng):
    a = rng.normal(size=200)
    table = pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.1, 200)}).eval("y = 2 * a + 3 * b")
    values = relations.correlations(table, columns=["a", "b"], outcome="y").values
    assert (values["slope_with"], values["slope_without"]) == approx((2, 2 + 3 * stats.linregress(a, table.b).slope))


def test_mean_curve_recovers_a_line_and_bubble_area_follows_size(rng):
    table = pd.DataFrame({"x": np.arange(30.0), "s": np.arange(1, 31)}).eval("y = 3 - 2 * x")
    result = relations.scatter_plot(table, rng, x="x", y="y", size="s")
    curve = result.tables["curves"].frame
    assert list(curve["mean"]) == approx(list(3 - 2 * curve.x))
    areas = result.figures["points"].figure.axes[0].collections[0].get_sizes()
    assert list(areas / areas[0]) == approx(list(table.s))


def test_line_runs_in_time_order_and_refuses_repeated_times():
    table = pd.DataFrame({"t": [3, 1, 2], "y": [9, 7, 8]})
    line = relations.line_chart(table, time="t", column="y").figures["line"].figure.axes[0].lines[0]
    assert list(line.get_ydata()) == [7, 8, 9]
    with pytest.raises(StudyError, match="one row for each t"):
        relations.line_chart(table.assign(t=[1, 1, 2]), time="t", column="y")


def test_heat_map_and_images_put_values_in_their_places():
    table = pd.DataFrame({"x": [0, 0, 1, 1, 1], "y": [0, 1, 0, 1, 1], "z": [1, 2, 9, 3, 5]})
    assert maps.heat_map(table, x="x", y="y", column="z").tables["cells"].frame["mean"].tolist() == [1, 9, 2, 4]
    image = (
        maps.image_grid(pd.DataFrame([range(6)], columns=list("abcdef")), width=3)
        .figures["images"]
        .figure.axes[0]
        .images[0]
    )
    assert image.get_array().tolist() == [[0, 1, 2], [3, 4, 5]]


def test_choropleth_keeps_areas_and_names_what_it_cannot_place(tmp_path):
    def band(name, south, north):
        ring = [[0, south], [10, south], [10, north], [0, north], [0, south]]
        return {"properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    (tmp_path / "map.json").write_text(json.dumps({"features": [band("low", 0, 30), band("high", 30, 90)]}))
    table = pd.DataFrame({"place": ["high", "low", "Atlantis"], "v": [2.0, 1.0, 3.0]})
    result = maps.choropleth(table, region="place", column="v", boundaries=str(tmp_path / "map.json"))
    shaded = result.figures["map"].figure.axes[0].collections[0]
    low, high = (np.ptp(path.vertices, axis=0).prod() for path in shaded.get_paths())
    assert low == approx(high)  # half of a hemisphere lies below 30 degrees
    assert list(shaded.get_array()) == [1, 2] and "Atlantis" in result.checks[0].finding


def test_words_are_counted_and_a_planted_zipf_law_is_recovered(rng):
    table = pd.DataFrame({"text": ["The cat, the CAT and Zoë's hat", "cat"]})
    assert words.word_cloud(table, rng, column="text").tables["words"].frame.to_dict() == {
        "cat": 3,
        "hat": 1,
        "zoë's": 1,
    }
    ranks = np.arange(1, 101)
    items = pd.DataFrame({"item": np.repeat(ranks, np.round(5000 / ranks).astype(int))})
    values = words.rank_frequency(items, column="item", split_words=False).values
    assert (values["constant"], values["exponent"]) == approx((5000, 1), rel=0.005)


def test_other_libraries_draw_the_rows_and_keep_text_as_text(rng):
    table = pd.DataFrame({"x y": np.arange(12.0), "g": pd.Categorical(["<b>a</b>", "b"] * 6)}).assign(
        y=lambda t: t["x y"] ** 2
    )
    layered = graphics.layered_plot(table, x="x y", y="y", colour="g", facet="g").figures
    assert (
        layered["step_1"].figure.axes[0].collections[0].get_offsets().tolist()
        == table[["x y", "y"]].to_numpy().tolist()
    )
    assert len(layered["step_4"].figure.axes) == 2
    page = graphics.interactive_scatter(table, x="x y", y="y", by="g").figures["points"].html
    assert '"y":[1.0,9.0,25.0,49.0,81.0,121.0]' in page and "&lt;b&gt;a" in page
