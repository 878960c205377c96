import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hldn.data.splits import cut, cut_fold, spread


@given(st.lists(st.integers(0, 30), min_size=1), st.integers(2, 7), st.integers(0, 99))
def test_folds_test_each_row_once_and_never_part_a_group(groups, folds, seed):
    groups, rows = np.array(groups), np.arange(len(groups))
    places, tested = spread(groups, rows % 2, seed), []
    for fold in range(folds):
        sides = cut_fold(rows, places, 0.1, fold, folds)
        assert sorted(np.concatenate(list(sides.values()))) == rows.tolist()
        assert sum(len(set(groups[side])) for side in sides.values()) == len(set(groups))
        tested += sides["test"].tolist()
    assert sorted(tested) == rows.tolist()


@given(st.integers(0, 99))
def test_every_side_gets_its_share_of_a_rare_class(seed):
    rows = np.arange(100)
    sides = cut(rows, spread(rows, rows < 10, seed), val=0.2, test=0.1)
    assert [(len(side), (side < 10).sum()) for side in sides.values()] == [
        (70, 7),
        (20, 2),
        (10, 1),
    ]


@given(st.integers(0, 99))
def test_a_large_group_goes_to_training(seed):
    rows = np.arange(100)
    sides = cut(rows, spread(np.maximum(rows, 29), rows * 0, seed, large=0.05), 0.1, 0.1)
    assert [len(side) for side in sides.values()] == [80, 10, 10]
    assert set(sides["train"]) > set(range(30))
