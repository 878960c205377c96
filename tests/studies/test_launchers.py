import csv
import re

import psutil
import pytest

from tests.commands import (
    QUICK,
    TINY,
    assert_same_run,
    ended,
    hldn,
    started,
    wait_for_change,
)


def test_joblib_workers_share_an_empty_cache(tmp_path):
    words = ["seed=0,1", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "hydra.sweep.dir=s"]
    data = tmp_path / "data"
    with started(tmp_path, "train", "-m", *QUICK, *words, HLDN_DATA_DIR=str(data)) as process:
        code, output = ended(process)
    assert code == 0, output
    assert [path.suffix for path in (data / "cache").iterdir()] == [".npz"]
    assert "Run folder" in (tmp_path / "s" / "0" / "log.txt").read_text()
    assert hldn("train", *QUICK, "seed=1", f"hydra.run.dir={tmp_path}/alone") is None
    assert_same_run(tmp_path / "s" / "1", tmp_path / "alone")


def test_submitit_outlives_a_killed_job_and_spreads_shards(tmp_path):
    folder = tmp_path / "s"
    local = ["-m", "hydra/launcher=submitit_local"]
    words = [*local, *TINY, "trainer.max_epochs=1000,40", "hydra.sweep.dir=s"]
    with started(tmp_path, "train", *words) as process:
        wait_for_change(process, folder / "0" / "last.ckpt")
        for child in psutil.Process(process.pid).children(recursive=True):
            if str(folder / "0" / ".lock") in (file.path for file in child.open_files()):
                child.kill()
        code, output = ended(process)
    assert code == 1 and "1 of 2 jobs failed" in output, output
    assert "process was lost" in (folder / "0" / "error.txt").read_text()
    assert re.search(r"^chembl_series +hldn +40 +1 ", output, re.MULTILINE), output

    library = [f"{'C' * n}O" for n in range(1, 12)]
    (tmp_path / "library.smi").write_text("\n".join(library))
    files = [f"run={folder / '1'}", f"input={tmp_path}/library.smi"]
    words = [*local, *files, "output=hits.csv", "shards=2", "shard=range(2)"]
    with started(tmp_path, "evaluate", *words) as process:
        code, output = ended(process)
    assert code == 0, output
    assert (
        hldn("evaluate", *files, f"output={tmp_path}/all.csv", f"hydra.run.dir={tmp_path}/e")
        is None
    )

    def predictions(*paths):
        rows = [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]
        (column,) = [name for name in rows[0] if name.endswith("_pred")]
        return [row["smiles"] for row in rows], [float(row[column]) for row in rows]

    smiles, values = predictions(*sorted(tmp_path.glob("hits.*.csv")))
    assert smiles == library
    assert values == pytest.approx(predictions(tmp_path / "all.csv")[1], abs=1e-4)
