import numpy as np
import pytest

from restudy import StudyError
from restudy.options import require_at_least, require_between, require_positive


@pytest.mark.parametrize("value", [0, -1, np.inf, np.nan, [1, 0]])
def test_only_the_option_that_is_not_positive_is_named(value):
    with pytest.raises(StudyError, match="`width` must be above 0"):
        require_positive(rate=0.1, patience=None, layers=[], width=value)


@pytest.mark.parametrize("value", [0.99, np.nan])
def test_a_limit_is_allowed_and_what_is_past_it_is_not(value):
    with pytest.raises(StudyError, match="`runs` must be at least 1,"):
        require_at_least(1, servers=1, runs=value)
    require_between("runs", 1, 1, 2_000_000)
    with pytest.raises(StudyError, match="`runs` must be from 1 to 2,000,000,"):
        require_between("runs", value, 1, 2_000_000)
