import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hldn.errors import UserError
from hldn.screening.conformal import calibrate, half_width


@given(st.integers(20, 60), st.integers(50, 95))
def test_leaving_each_error_out_covers_the_promised_share_and_barely_more(size, percent):
    errors = np.random.default_rng(size).standard_cauchy(size)
    covered = sum(
        abs(error) <= half_width(calibrate(np.delete(errors, i)), percent / 100)
        for i, error in enumerate(errors)
    )
    assert percent * size <= 100 * covered < percent * size + 100


def test_ninety_percent_needs_nine_errors():
    assert half_width(calibrate(-np.arange(1.0, 10)), 0.9) == 9
    assert math.isnan(half_width(calibrate(np.arange(8.0)), 0.9))


@pytest.mark.parametrize("coverage", [90, 1.0, 0.2, "high"])
def test_coverage_is_a_share(coverage):
    with pytest.raises(UserError, match="share from"):
        half_width(calibrate(np.arange(9.0)), coverage)
