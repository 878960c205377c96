"""Small models of a made-up property: oxygen atoms minus chlorine atoms."""

import csv
from itertools import product

import pytest

import hldn

CORES = ["C{}", "CCC({})C", "c1ccc({})cc1", "C1CCC({})CC1", "c1ccc({})nc1", "C1CC({})CN1"]
GROUPS = ["O", "Cl", "C", "N", "C(=O)O", "C(Cl)Cl", "OC", "C(O)CO", "CC", "C(Cl)(Cl)Cl"]
STARTS = ["", "O", "Cl", "C"]


@pytest.fixture(scope="session")
def assay(tmp_path_factory):
    path = tmp_path_factory.mktemp("assay") / "assay.csv"
    rows = [["smiles", "y", "shifted", "pH", "polar", "kind", "large"]]
    for number, (start, core, group) in enumerate(product(STARTS, CORES, GROUPS)):
        smiles = start + core.format(group)
        y, ph = smiles.count("O") - smiles.count("Cl"), number % 7
        kind = "chloro" if y < 0 else "oxy" if y > 0 else "neither"
        polar = "" if number % 5 == 0 else "active" if y > 0 else "inactive"
        rows.append([smiles, y, y + ph, ph, polar, kind, 1000 * y])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="session")
def fit(train, assay):
    def fit(targets, *overrides):
        data = [f"dataset.path={assay}", f"dataset.targets=[{targets}]", "dataset.split=random"]
        return train("dataset=molecules", *data, "trainer.max_epochs=15", *overrides)

    return fit


@pytest.fixture(scope="session")
def regression(fit):
    return fit("y")[0]


@pytest.fixture(scope="session")
def classification(fit):
    return fit("polar,kind")[0]


@pytest.fixture(scope="session")
def predictor(regression):
    return hldn.load(regression)


@pytest.fixture(scope="session")
def read_rows():
    def read(path):
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    return read
