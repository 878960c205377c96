"""What each release stored still opens whole. Never regenerate these files: migrate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.commands import hldn, scores
from tests.stored.make import RUNS, answers

FORMATS = sorted(Path(__file__).parent.glob("format_*"))
each_format = pytest.mark.parametrize("stored", FORMATS, ids=lambda path: path.name)


@each_format
@pytest.mark.parametrize("name", [*RUNS, "whole_run"])
def test_a_stored_model_gives_its_old_answers(stored, name):
    expected = json.loads((stored / "answers.json").read_text())[name]
    np.testing.assert_allclose(answers(stored / name), expected, atol=1e-4)


@each_format
def test_a_stored_run_is_reported_and_resumed(stored, tmp_path):
    run = shutil.copytree(stored / "whole_run", tmp_path / "run")
    assert not hldn("report", run, "-o", tmp_path / "report")
    assert "test/exact mean" in (tmp_path / "report/report.csv").read_text()

    for name in ("metrics.json", "model.pt"):
        (run / name).unlink()
    assert not hldn("train", f"resume={run}")
    np.testing.assert_allclose(answers(run), answers(stored / "whole_run"), atol=1e-6)
    assert scores(run)["train/best_epoch"] == scores(stored / "whole_run")["train/best_epoch"]
