import numpy as np
import pandas as pd
from pytest import approx
from scipy import stats

from handbook import eda


def test_counted_tail_approaches_the_binomial_sum(rng):
    values = eda.dot_plot_of_heads(rng, repeats=5000).values
    assert values["exact"] == approx(60460 / 2**20)
    assert values["estimate"] == approx(values["exact"], abs=4 * np.sqrt(0.058 * 0.942 / 5000))


def test_largest_gap_is_the_kolmogorov_statistic(rng):
    expected = stats.kstest(np.random.default_rng(0).normal(size=40), "norm").statistic
    assert eda.cdf_against_truth(rng, sizes=[40]).values["gap_40"] == approx(expected)


def test_a_parabola_is_hidden_from_pearson(rng):
    assert eda.uncorrelated_but_related(rng).checks[0].passed


def test_a_truncated_axis_always_draws_a_ratio_of_eleven():
    values = eda.misleading_charts(pd.DataFrame({"t": range(40), "y": range(61, 101)}), time="t", column="y").values
    assert (values["true_ratio"], values["drawn_ratio"]) == approx((100 / 97, 11))
