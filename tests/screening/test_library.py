import gzip
import signal

import numpy as np
import pytest
from rdkit import Chem

from hldn.errors import UserError
from hldn.screening import library
from tests.commands import started, wait_for


@pytest.fixture
def screen(evaluate, regression, tmp_path, read_rows):
    def screen(text, *overrides, name="in.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        files = [f"input={tmp_path / name}", f"output={tmp_path / 'out.csv'}"]
        _, metrics = evaluate(f"run={regression}", *files, *overrides)
        return read_rows(tmp_path / "out.csv"), metrics

    return screen


def test_one_row_out_for_each_row_in(screen, predictor):
    rows, metrics = screen("id,SMILES,y_pred\n007,CCO,old\n1E5,C1CC,\nNA,,x\n=A1,[Fe],\n5,C,1,5\n")
    assert [list(row.values())[:3] for row in rows] == [
        ["007", "CCO", "old"],
        ["1E5", "C1CC", ""],
        ["NA", "", "x"],
        ["'=A1", "[Fe]", ""],
        ["5", "C", "1,5"],
    ]
    assert float(rows[0]["y_pred_2"]) == pytest.approx(predictor.predict("CCO")["y_pred"], abs=1e-5)
    assert [row["outside_training"] for row in rows] == ["false", "", "", "true", ""]
    assert [bool(row["error"]) for row in rows] == [not row["y_pred_2"] for row in rows]
    assert metrics == {"rows/total": 5, "rows/failed": 3, "rows/outside": 1}


def test_target_columns_are_scored(screen, capsys):
    rows, metrics = screen("smiles;Y\nCCO;1,5\nCCCl;-9\nCCC;<1\nCCN;\nC1CC;4\n")
    errors = [float(rows[0]["y_pred"]) - 1.5, float(rows[1]["y_pred"]) + 9]
    assert metrics["input/mae"] == pytest.approx(np.abs(errors).mean(), abs=1e-5)
    assert metrics["input/coverage"] == (float(rows[0]["y_upper"]) >= 1.5) / 2
    assert "row 4, column 'y': '<1' is not a number" in capsys.readouterr().out


def test_named_classes_are_scored(screen, classification):
    text = "smiles,kind\nOCC(O)CO,Oxy\nClCC(Cl)Cl,oxy\nCC,other\n"
    assert screen(text, f"run={classification}")[1]["input/accuracy"] == 0.5


def test_an_sd_file_gives_the_prediction_of_its_smiles(screen, predictor):
    smiles = "N[C@@H](C)C(=O)O"
    block = Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles(smiles)))
    [row], _ = screen(block + "$$$$\n", name="in.sdf")
    assert float(row["y_pred"]) == pytest.approx(predictor.predict(smiles)["y_pred"], abs=1e-5)


def test_a_header_alone_gives_a_header_alone(screen):
    assert screen("smiles\n")[0] == []


def test_embeddings_and_pictures_on_request(screen, predictor, tmp_path):
    rows, _ = screen("smiles\nC1CC\nOCCCl\n", "embeddings=true", f"contributions={tmp_path}/why")
    expected = predictor.predict("OCCCl", embeddings=True)["embedding_5"]
    assert float(rows[1]["embedding_5"]) == pytest.approx(expected, abs=1e-5)
    assert rows[1]["y_contributions"].count(",") == 3 and not rows[0]["y_contributions"]
    assert [path.name for path in (tmp_path / "why").iterdir()] == ["row3_y.svg"]


def test_workers_and_shards_give_the_same_rows(predictor, assay, tmp_path, monkeypatch):
    def lines(name, **options):
        library.screen(predictor, assay, tmp_path / name, **options)
        written = library.shard_path(
            tmp_path / name, options.get("shard", 0), options.get("shards", 1)
        )
        return gzip.decompress(written.read_bytes()).decode().splitlines()[1:]

    monkeypatch.setattr(library, "CHUNK_ROWS", 16)
    alone = lines("alone.csv.gz", workers=1)
    assert len(alone) == 240
    assert lines("pool.csv.gz", workers=2) == alone
    parts = [lines("part.csv.gz", workers=1, shard=shard, shards=3) for shard in range(3)]
    assert [line for part in parts for line in part] == alone
    assert (tmp_path / "part.2-of-3.csv.gz").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["output={folder}/in.csv"], "also the input"),
        (["shard=2", "shards=2"], "numbered 0 to"),
        (["workers=0"], "at least 1"),
        (["coverage=90"], "share from"),
        (["dataset.smiles_column=a"], "does not apply"),
        (["input=null"], "input=FILE"),
    ],
)
def test_refusals_write_nothing(screen, tmp_path, overrides, message):
    with pytest.raises(UserError, match=message):
        screen("smiles\nCCO\n", *(word.format(folder=tmp_path) for word in overrides))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["smiles\nCCO\n"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_leaves_no_output_and_no_worker(regression, tmp_path, stop):
    (tmp_path / "in.smi").write_text("OCCc1ccccc1\n" * 500_000)
    words = [f"run={regression}", "input=in.smi", "output=out.csv", "workers=2"]
    with started(tmp_path, "evaluate", *words) as job:
        wait_for(job, lambda: any(path.stat().st_size for path in tmp_path.glob(".out.csv*")))
        job.send_signal(stop)
        job.communicate(timeout=60)  # the pipe closes only once the workers have gone too
    assert job.returncode in (-stop, 128 + stop)
    assert not (tmp_path / "out.csv").exists()
    assert stop == signal.SIGKILL or not list(tmp_path.glob(".out.csv*"))
