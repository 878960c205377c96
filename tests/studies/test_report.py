import csv
import json
import math
from html.parser import HTMLParser

import pytest

from hldn.run.record import Record
from tests.commands import QUICK, hldn


def fake_run(folder, scores, *, dataset="esol", model="hldn", metric="rmse", typed=(), **config):
    words = [f"dataset={dataset}", *typed]
    config = {"seed": 0} | config
    choices = {"dataset": dataset, "model": model}
    Record("train", config, choices, words, {}, metric=metric).save(folder)
    (folder / "metrics.json").write_text(json.dumps(scores))


def report(folder):
    assert hldn("report", folder) is None
    with (folder / "report.csv").open(newline="") as file:
        return list(csv.DictReader(file))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_mean_and_spread_by_the_settings_that_differ(tmp_path, capsys):
    for seed, error in enumerate([0.5, 0.6, 1.0]):
        same = {"seed": seed, "ensemble": 1, "logger": {"kind": f"any{seed}"}}
        fake_run(tmp_path / f"a{seed}", {"test/rmse": error}, **same)
    fake_run(tmp_path / "copy", {"test/rmse": 0.5}, seed=0, ensemble=1)
    fake_run(tmp_path / "d", {"test/rmse": 0.4}, typed=["ensemble=5"], ensemble=5)
    plain, five = report(tmp_path)
    assert list(plain)[:4] == ["dataset", "model", "ensemble", "runs"]
    assert (plain["ensemble"], plain["runs"], plain["test/rmse mean"]) == ("1", "3", "0.7")
    assert float(plain["test/rmse std"]) == pytest.approx(math.sqrt(0.07))
    assert (five["ensemble"], five["test/rmse std"]) == ("5", "")
    assert "0.7000 ± 0.2646" in capsys.readouterr().out


def test_runs_under_different_defaults_are_not_averaged(tmp_path):
    for seed, rate in enumerate([0.1, 0.2]):
        fake_run(tmp_path / str(seed), {"test/rmse": 1}, seed=seed, optimizer={"lr": rate})
    assert [row["optimizer.lr"] for row in report(tmp_path)] == ["0.1", "0.2"]


def test_a_seed_that_scored_nan_is_not_hidden(tmp_path, capsys):
    for seed, error in enumerate([0.5, None]):
        fake_run(tmp_path / str(seed), {"test/rmse": error}, seed=seed)
    assert report(tmp_path)[0]["test/rmse mean"] == ""
    assert " nan " in capsys.readouterr().out


def test_published_figures_are_the_papers_and_only_for_its_test(tmp_path, capsys):
    scores = {"test/accuracy": 0.9, "test_large/accuracy": 0.8}
    trees = {"dataset": "lca", "metric": "accuracy"}
    fake_run(tmp_path / "0", {"test/rmse": 0.7})
    fake_run(tmp_path / "1", {"test/rmse": 0.7}, model="mpnn")
    fake_run(tmp_path / "2", scores, model="mpnn", **trees)
    stars = {"dataset.test_shape": "star"}
    fake_run(tmp_path / "3", scores, typed=["dataset.test_shape=star"], **trees, **stars)
    table = report(tmp_path)
    assert [row["test/rmse in paper"] for row in table] == ["0.639", "", "", ""]
    assert [row["test_large/accuracy in paper"] for row in table] == ["", "", "0.2068", ""]
    assert "paper's test/rmse" in capsys.readouterr().out
    assert "GraphHLDN in Table 4 of Marko and Ralbovsky" in Page(tmp_path / "report.html").text


def test_names_from_a_users_file_stay_text(tmp_path, capsys):
    names = ["<script>alert(1)</script>", "=cmd|x!A1 [/red] $\\frac$ {{ 6 * 7 }}"]
    table = tmp_path / "<img src=x onerror=alert(1)>.csv"
    with table.open("w", newline="") as file:
        rows = [["C" * n + "O", n / 7, n % 5] for n in range(1, 41)]
        csv.writer(file).writerows([["smiles", *names], *rows])
    data = ["dataset=molecules", f"dataset.path='{table}'", "dataset.split=random"]
    targets = f"dataset.targets=['{names[0]}'],['{names[1]}'],['<b>absent']"
    folder = tmp_path / "sweep"
    assert "1 of 3" in hldn("train", "-m", *QUICK, *data, targets, f"hydra.sweep.dir={folder}")

    page = Page(folder / "report.html")
    assert "script" not in page.tags
    assert all(link.startswith(("data:image/png;base64,", "#")) for link in page.links)
    assert all(name in page.text for name in [*names, table.name, "<b>absent"])
    assert names[1] in capsys.readouterr().out.rpartition("dataset.targets ")[2]

    fake_run(tmp_path / "x" / "0", {"=1+1": 2}, model="=cmd|x!A1", metric=None)
    (row,) = report(tmp_path / "x")
    assert row["model"] == "'=cmd|x!A1" and "'=1+1 mean" in row


def test_several_folders_and_none(tmp_path):
    for seed in range(2):
        fake_run(tmp_path / str(seed), {"test/rmse": seed}, seed=seed)
    output = tmp_path / "out"
    assert hldn("report", tmp_path / "0", tmp_path / "1", tmp_path / "1", "-o", output) is None
    assert "2 finished" in Page(output / "report.html").text
    assert "no run in" in hldn("report", output)
    assert "no folder" in hldn("report", tmp_path / "absent")
