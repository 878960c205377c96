import json

import numpy as np

from hldn.data import aqsol_table
from hldn.data.aqsol import AQSOL


def test_the_frozen_split_has_the_published_sizes():
    assert np.bincount(aqsol_table.official_sides()).tolist() == [7831, 996, 996, 159]


def test_the_split_is_the_official_one(mirror):
    expected = json.loads((mirror / "aqsol/expected_split.json").read_text())
    dropped = {*expected["no_bonds"], *expected["last_atom_isolated"]}
    data = AQSOL()
    for name, rows in data.split_rows.items():
        assert set(rows) == set(expected[name]) - dropped
    assert [len(graphs) for graphs in data.splits.values()] == [7831, 996, 996]


def test_the_recipe_gives_the_frozen_split(mirror):
    molecules = list(map(aqsol_table.parse, aqsol_table.read_table()[0]))
    np.testing.assert_equal(aqsol_table.derive_sides(molecules), aqsol_table.official_sides())
