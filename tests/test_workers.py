import os

import pytest

from hldn.errors import UserError
from hldn.workers import ordered_map


def test_the_map_reads_only_a_little_ahead():
    read = []
    results = ordered_map(abs, (read.append(i) or -i for i in range(10**6)), workers=2)
    assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4]
    results.close()
    assert len(read) < 12


def test_a_killed_worker_is_reported():
    with pytest.raises(UserError, match="worker was killed"):
        list(ordered_map(os._exit, [1, 1, 1], workers=2))
