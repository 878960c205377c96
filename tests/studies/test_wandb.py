"""Offline runs, read back with W&B's own reader; dashboards, saved to a mock on loopback."""

import json
import subprocess
import sys
import threading
import warnings
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from hldn.run.results import Results
from tests.commands import QUICK, TINY, checkpoint, ended, hldn, metrics, started

with warnings.catch_warnings(action="ignore"):  # wandb-workspaces uses pydantic's older API
    from hldn.studies.dashboards import TITLES, sections


def leet(folder, *words):
    (run,) = folder.glob("wandb/offline-run-*")
    command = [sys.executable, "-m", "wandb", "leet", *words, run]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    top = tmp_path_factory.mktemp("wandb")
    table = top / "active.csv"
    table.write_text("smiles,y\n" + "".join(f"{'C' * n}O,{n % 2}\n" for n in range(1, 61)))
    commands = {
        "sweep": ["-m", *TINY, "trainer.max_epochs=6", "seed=0,1"],
        "binary": [*QUICK, "dataset=molecules", f"dataset.path={table}", "dataset.split=random"],
        "trees": [*QUICK, "dataset=lca", "dataset.trees_per_epoch=64", "dataset.val_trees=9"],
        "graph": ["model=propagation_cv", "dataset=planted", "dataset.nodes=300"],
    }
    commands["graph"].append("dataset.label_fraction=0.2")
    for name, words in commands.items():
        folder = f"hydra.{'sweep' if name == 'sweep' else 'run'}.dir={top / name}"
        assert hldn("train", *words, "logger=wandb", folder) is None
    names = ["sweep/0", "sweep/1", "binary", "trees", "graph"]
    return top, {name: leet(top / name, "summary")[0] for name in names}


def test_each_job_is_one_run_in_its_sweeps_group(runs):
    top, logged = runs
    for seed in range(2):
        run = logged[f"sweep/{seed}"]
        assert (run["name"], run["exit_code"]) == (f"sweep/{seed}", 0)
        wanted = {"seed": seed, "model": "hldn", "model/width": 8, "domain": "molecules"}
        assert wanted.items() <= run["config"].items()
        assert not any(isinstance(value, dict) for value in run["config"].values())
        assert run["history_keys"]["val/rmse"]["count"] == 6
        assert metrics(top / "sweep" / str(seed)).items() <= run["summary"].items()

    records = leet(top / "sweep" / "1", "inspect", "--json")
    assert {r["run"]["run_group"] for r in records if r["type"] == "run"} == {"sweep"}
    files = {
        r["artifact"]["type"]: r["artifact"]["manifest"]["contents"]
        for r in records
        if r["type"] == "artifact"
    }
    assert [entry["local_path"] for entry in files["model"]] == [str(top / "sweep/1/model.pt")]
    *drawings, table = sorted(Path(e["local_path"]).read_bytes() for e in files["run_table"])[::-1]
    assert all(Path(e["local_path"]).is_relative_to(top) for e in files["run_table"])
    assert len(drawings) == 10 and all(png.startswith(b"\x89PNG") for png in drawings)
    worst = (top / "sweep/1/worst_predictions.csv").read_text().splitlines()[1].split(",")
    assert json.loads(table)["data"][0][1:] == [*worst[:2], *map(float, worst[2:])]


def test_a_failed_run_is_marked_and_sums_up_its_best_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(Results, "compute", lambda *_: 1 / 0)
    words = ["logger=wandb", "optimizer.lr=3", "trainer.max_epochs=8", f"hydra.run.dir={tmp_path}"]
    assert "ZeroDivisionError" in hldn("train", *TINY, *words)
    (run,) = leet(tmp_path, "summary")
    errors = [row["val/rmse"] for row in checkpoint(tmp_path)["history"]]
    assert run["exit_code"] == 1
    assert run["history_keys"]["val/rmse"]["last"] == errors[-1]
    assert run["summary"]["val/rmse"] == min(errors)


def named(panel):
    """What a panel reads: (where a run keeps it, its key)."""
    kind = type(panel).__name__
    if kind == "LinePlot":
        return [("history_keys", key) for key in (panel.x, *panel.y)]
    if kind == "ScatterPlot":
        places = {"Config": "config", "SummaryMetric": "summary"}
        return [(places[type(axis).__name__], axis.name) for axis in (panel.x, panel.y)]
    if kind == "WeavePanelSummaryTable":
        return [("summary", panel.table_name)]
    return [("summary", key) for key in (panel.metrics if kind == "BarPlot" else panel.media_keys)]


@pytest.mark.parametrize("domain", TITLES)
def test_every_panel_names_what_runs_log(runs, domain):
    shown = [run for run in runs[1].values() if run["config"]["domain"] == domain]
    wanted = [key for group in sections(domain).values() for panel in group for key in named(panel)]
    assert len(wanted) > 5
    assert [key for place, key in wanted if not any(key in run[place] for run in shown)] == []


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        data = {"viewer": {"id": "1", "username": "user", "entity": "team"}}
        if "upsertView" in request["query"]:
            self.server.views.append(request["variables"])
            view = {"id": "1", "name": request["variables"]["name"]}
            data = {"upsertView": {"view": view, "inserted": True}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass


def test_one_command_saves_three_views_and_never_prompts(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.views = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {
            "HOME": str(tmp_path),
            "WANDB_MODE": "online",
            "WANDB_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        }
        results = []
        for key in ("", "0" * 40):
            words = ["dashboards", "--entity", "team"]
            with started(tmp_path, *words, WANDB_API_KEY=key, **environment) as process:
                results.append(ended(process))
        server.shutdown()
    (refused, reason), (code, output) = results
    assert refused == 1 and "needs a key" in reason
    assert code == 0, output
    assert [view["displayName"] for view in server.views] == list(TITLES.values())
    assert {(view["entityName"], view["projectName"]) for view in server.views} == {
        ("team", "hldn")
    }
    assert "test_large/exact" in server.views[1]["spec"]
