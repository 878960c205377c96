"""CSV output that appears whole or not at all, and that no spreadsheet runs."""

import csv
import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from hldn.atomic import atomic_path
from hldn.errors import UserError
from hldn.files.numbers import is_number
from hldn.files.text import format_of, is_gzipped

Column = Sequence[str] | np.ndarray
"""Text, integers, or floats, which are written to 7 digits with NaN as an empty cell."""

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_ROWS_AT_ONCE = 2**14
_FORMULA = re.compile(r"\s*[-+=@]")
_SIGNED_WORD = re.compile(r"\s*[-+@][\w.]*\s*")


@contextmanager
def csv_writer(
    path: Path, names: Sequence[str], *, inputs: Iterable[Path] = ()
) -> Iterator[Callable[[Sequence[Column] | str], None]]:
    """Yield a function that appends rows: columns of equal length, or `format_rows` text.

    The suffix chooses commas or tabs, and gzip. None of `inputs` is ever overwritten.
    """
    check_output(path, inputs)
    opener = gzip.open if is_gzipped(path) else open
    try:
        with atomic_path(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as f:

            def write(columns: Sequence[Column] | str) -> None:
                if isinstance(columns, str):
                    f.write(columns)
                    return
                for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
                    part = [column[start : start + _ROWS_AT_ONCE] for column in columns]
                    f.write(format_rows(part, path))

            write([[name] for name in names])
            yield write
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}") from error


def write_csv(path: Path, names: Sequence[str], columns: Sequence[Column]) -> None:
    with csv_writer(path, names) as write:
        write(columns)


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    if path.is_dir():
        raise UserError(f"The output {path} is a folder. Name a file.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise UserError(f"The output {path} is also the input. Choose another name.")
    if format_of(path) not in SEPARATORS:
        raise UserError(f"The output {path} must end in .csv or .tsv, with .gz after it or not.")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would take for a formula.

    Numbers and single words such as -1.5e-3 or @alice call nothing and stay as they are, so that
    ids still match their source. No SMILES starts like a formula.
    """
    if _FORMULA.match(cell) and not (is_number(cell) or _SIGNED_WORD.fullmatch(cell)):
        return "'" + cell
    return cell


def format_rows(columns: Sequence[Column], path: Path) -> str:
    """Rows as they would be written to `path`, so that other processes can do that work."""
    text = io.StringIO()
    rows = zip(*map(_format_column, columns), strict=True)
    csv.writer(text, delimiter=SEPARATORS[format_of(path)]).writerows(rows)
    return text.getvalue()


def _format_column(column: Column) -> list[str]:
    if not isinstance(column, np.ndarray):
        return list(map(as_text, column))
    if column.dtype.kind == "f":
        return [f"{value:.7g}" if value == value else "" for value in column.tolist()]
    return [as_text(str(value)) for value in column.tolist()]
