from pathlib import Path

import numpy as np
import pytest
from numpy import nan

from hldn.errors import UserError
from hldn.files.numbers import parse_numbers
from hldn.files.sheets import Sheet
from hldn.files.table import Table
from hldn.files.targets import Cells, parse_split, parse_targets


def column(cells, name="y"):
    texts = cells.split("|")
    table = Table(Sheet(Path("assay.csv")), [name], 2, has_header=True)
    return Cells(table, name, texts, range(2, 2 + len(texts)))


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        ("1.5| -2e1 |−3|.5||N/A|1.234", ",", [1.5, -20, -3, 0.5, nan, nan, 1.234]),
        ("1,5|1,234", "\t", [1.5, 1.234]),
        ("1,234|7", ";", [1.234, 7]),
        ("1.234|7", ";", [1.234, 7]),
    ],
)
def test_numbers(cells, separator, values):
    parsed, problems = parse_numbers(cells.split("|"), separator)
    np.testing.assert_array_equal(parsed, values)
    assert not problems


@pytest.mark.parametrize("cells", ["1,234|7", "1,234|0.5", "1.234|0,5"])
def test_a_possible_thousands_mark_is_never_guessed(cells):
    assert "ambiguous" in parse_numbers(cells.split("|"), ",")[1][0]


@pytest.mark.parametrize(
    ("cells", "kind", "names", "values"),
    [
        ("1|2|3|", "regression", None, [1, 2, 3, nan]),
        ("0.5|1.5", "regression", None, [0.5, 1.5]),
        ("2|1|1.0|-", "binary", ["1", "2"], [1, 0, 0, nan]),
        ("0|0|", "binary", ["0", "1"], [0, 0, nan]),
        ("active|inactive| Active", "binary", ["inactive", "active"], [1, 0, 1]),
        ("+|-|", "binary", ["-", "+"], [1, 0, nan]),
        ("low|mid|none|NA", "multiclass", ["low", "mid", "none"], [0, 1, 2, nan]),
    ],
)
def test_the_kind_follows_from_the_cells(cells, kind, names, values):
    targets = parse_targets([column(cells)])
    assert (targets.kind, targets.class_names) == (kind, [names] if names else [])
    np.testing.assert_array_equal(targets.values[:, 0], values)


def test_numbered_classes_on_request():
    targets = parse_targets([column("10|2|1")], "multiclass")
    assert targets.class_names == [["1", "2", "10"]]
    assert targets.values[:, 0].tolist() == [2, 1, 0]


@pytest.mark.parametrize(
    ("columns", "kind", "message"),
    [
        (["1.5|<-3|2"], None, "assay.csv, row 3, column 'y0': '<-3' is not a number"),
        ([">10|>10|>10|1.5|2.5"], None, "row 2, column 'y0': '>10' is not a number"),
        (["1.5|2|inf"], None, "row 4.*'inf'"),
        (["1.5|2|1e99"], None, "too large"),
        (["|NA"], None, "holds no values"),
        (["yes|Yes"], None, "single class 'yes'"),
        (["0|1|2"], "binary", "3 classes"),
        (["0.5|1|2", "a|b|a"], None, "different kinds"),
    ],
)
def test_messages_name_the_cause(columns, kind, message):
    with pytest.raises(UserError, match=message):
        parse_targets([column(cells, f"y{i}") for i, cells in enumerate(columns)], kind)


def test_split_names():
    sides = parse_split(column("Train|valid| TEST |training set|dev"))
    assert sides.tolist() == ["train", "val", "test", "train", "val"]
    with pytest.raises(UserError, match=r"row 3.*'tset' names no split"):
        parse_split(column("train|tset"))
