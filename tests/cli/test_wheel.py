"""The package as installed away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.commands import ROOT


def test_the_wheel_trains_quietly_outside_the_checkout(tmp_path):
    site = tmp_path / "site"

    def run(*line):
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    hldn = site / "bin" / "hldn"
    assert str(site) in run(sys.executable, "-c", "from hldn.cli import CONF; print(CONF)").stdout
    assert (site / "hldn/data/aqsol_sides.txt").exists()
    assert (site / "hydra_plugins").is_dir()
    assert all(name in run(hldn, "train", "--help").stdout for name in ("aqsol", "hldn_paper"))

    done = run(hldn, "train", "trainer.max_epochs=1")
    said = {line.partition(":")[0].strip() for line in done.stderr.splitlines()}
    assert said - {"", "Featurising"} == {"Training"}
    folder = Path(done.stdout.splitlines()[-1].removeprefix("Run folder: "))
    assert folder.parent == tmp_path / "outputs"
    assert "test/mae" in json.loads((folder / "metrics.json").read_text())
    assert list(folder.glob("wandb/offline-run-*"))
