import numpy as np
import pytest

from hldn.data.molecules import Molecules
from hldn.errors import UserError

RINGS = [f"C1{'C' * size}C1{tail}" for size in range(1, 21) for tail in ("O", "N")]
CHAINS = [f"{'C' * size}O" for size in range(1, 41)]


@pytest.fixture
def load(tmp_path):
    def load(lines, **options):
        (tmp_path / "assay.csv").write_text("\n".join(lines), encoding="utf-8")
        data = Molecules(tmp_path / "assay.csv", **options)
        data.load()
        return data

    return load


def table(smiles):
    return ["smiles,y", *(f"{text},{number / 8}" for number, text in enumerate(smiles))]


def test_a_spreadsheet_gives_the_clean_files_arrays(load):
    clean = load(table(RINGS))
    body = [line.replace(",", ";").replace(".", ",") for line in table(RINGS)[1:]]
    saved = load(
        ["\ufeffAssay 7;", ";", "Structure;Y", ";mg/L", *body, ";", "Mean;high"], targets="y"
    )
    assert list(saved.rejected) == [0, 41]
    for name, graphs in clean.splits.items():
        for part, array in graphs.arrays().items():
            np.testing.assert_array_equal(getattr(saved.splits[name], part), array)


def test_the_default_split_keeps_scaffolds_whole(load):
    data = load(table(RINGS))
    assert "split by scaffold" in data.notes()[0]
    assert sum(len(set(rows // 2)) for rows in data.split_rows.values()) == 20
    assert set(load(table(RINGS), seed=1).split_rows["test"]) != set(data.split_rows["test"])


def test_without_scaffolds_it_is_random_and_keeps_copies_together(load):
    data = load(table(CHAINS + [f"[OH:1]{text[:-1]}" for text in CHAINS]))
    assert data.notes() == [
        "Regression on 56 / 16 / 8 molecules, split at random, as there are too few scaffolds."
    ]
    assert sum(len(set(rows % 40)) for rows in data.split_rows.values()) == 40


def test_folds(load):
    folds = [load(table(CHAINS), split="kfold", folds=4, fold=fold) for fold in range(4)]
    assert sorted(row for data in folds for row in data.split_rows["test"]) == list(range(40))


def test_a_split_column_is_followed_and_its_overlap_counted(load):
    lines = ["smiles,y,set", "CCO,1.5,Train", "CN,2,training", "CS,3,valid", "OCC,4,TEST", "?,5,"]
    data = load(lines, split_column="Set")
    assert [graphs.y[:, 0].tolist() for graphs in data.splits.values()] == [[1.5, 2], [3], [4]]
    assert "Overlap: 1 of 1 test molecules are also in train." in data.notes()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["smiles,a,b", "C,1,2"], {}, r"dataset.targets=\[NAME\].*'a', 'b'"),
        (["smiles,a", "C,1"], {"targets": ["logS"]}, "no column 'logS'"),
        (["smiles,a", "C,1"], {"targets": "a", "features": ["A"]}, "'a' is named twice"),
        (["smiles,a"], {}, "no rows"),
        (["smiles,a", "ethanol,1"], {}, "No row .* usable molecule. Row 2"),
        (table(CHAINS[:9]), {}, "needs at least 10"),
        ([*table(CHAINS), "", "CN,<-3"], {}, "row 43, column 'y': '<-3'"),
        (table(CHAINS), {"split": "scaffold"}, "too few scaffolds"),
        (table(CHAINS), {"fold": 1}, "needs dataset.split=kfold"),
        (["smiles,y,s", "C,1,train", "N,2,test"], {"split_column": "s"}, "no usable row as val"),
    ],
)
def test_refusals(load, lines, options, message):
    with pytest.raises(UserError, match=message):
        load(lines, **options)
