import csv
import gzip

import numpy as np
import pytest

from hldn.errors import UserError
from hldn.files.writer import csv_writer, write_csv


def test_formulas_become_text_and_everything_else_is_untouched(tmp_path):
    kept = ["C/C=C\\C", "[Na+].[Cl-]", "007", "-1.5e-3", "-0,5", "@alice", "-", 'a,"b"\r\nc', "é"]
    formulas = ["=1+1", "+A1*2", "-2+3", "@SUM(A1)", "\t=1"]
    write_csv(tmp_path / "out.csv", ["=name"], [kept + formulas])
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as lines:
        cells = [cell for (cell,) in csv.reader(lines)]
    assert cells == ["'=name", *kept, *("'" + formula for formula in formulas)]


def test_chunks_of_numbers_go_to_gzipped_tsv(tmp_path):
    with csv_writer(tmp_path / "out.tsv.gz", ["n", "x"]) as write:
        write([np.array([-1, 2]), np.array([-0.1, np.nan], np.float32)])
        write([np.array([3]), np.array([1 / 3])])
    text = gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode()
    assert text.splitlines() == ["n\tx", "-1\t-0.1", "2\t", "3\t0.3333333"]


def test_an_interruption_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), csv_writer(tmp_path / "out.csv", ["a"]) as write:
        write([["1"]])
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("link.csv", "also the input"), ("out.xlsx", "must end in"), (".", "is a folder")],
)
def test_refused_outputs(tmp_path, name, message):
    (tmp_path / "in.csv").write_text("input")
    (tmp_path / "link.csv").symlink_to(tmp_path / "in.csv")
    with (
        pytest.raises(UserError, match=message),
        csv_writer(tmp_path / name, ["a"], inputs=[tmp_path / "in.csv"]),
    ):
        pass
