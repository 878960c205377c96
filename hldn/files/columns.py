"""A table in chunks of Arrow columns, for files too long to read row by row."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hldn.errors import UserError
from hldn.files.sheets import ParquetSheet, TextSheet
from hldn.files.table import Table
from hldn.files.text import Dialect, Row, open_text

BLOCK_CHARACTERS = 2**20
BATCH_ROWS = 2**16


@dataclass(frozen=True)
class Chunk:
    rows: np.ndarray
    """The rows' numbers, for messages."""
    columns: list[pa.StringArray]
    """Cells without their surrounding blanks; never null."""


def read_chunks(table: Table) -> Iterator[Chunk]:
    """The rows of data that are not blank."""
    if isinstance(table.sheet, ParquetSheet):
        chunks = _parquet_chunks(table.sheet)
    elif isinstance(table.sheet, TextSheet):
        chunks = _text_chunks(table, table.sheet.dialect)
    else:
        chunks = iter([_from_rows(table, table.rows())])
    for chunk in chunks:
        columns = [pc.ascii_trim_whitespace(column) for column in chunk.columns]
        filled = np.any([pc.binary_length(column).to_numpy() for column in columns], axis=0)
        if filled.all():
            yield Chunk(chunk.rows, columns)
        else:
            yield Chunk(chunk.rows[filled], [column.filter(filled) for column in columns])


def _parquet_chunks(sheet: ParquetSheet) -> Iterator[Chunk]:
    first = 1
    for columns in sheet.batches(BATCH_ROWS):
        yield Chunk(np.arange(first, first + len(columns[0])), columns)
        first += len(columns[0])


def _text_chunks(table: Table, dialect: Dialect) -> Iterator[Chunk]:
    """Arrow parses the regular blocks, and the row reader those with comments or ragged rows."""
    with open_text(table.path) as stream:
        first = 1 + sum(1 for _ in islice(dialect.split(stream, table.path), table.first_row - 1))
        while block := stream.read(BLOCK_CHARACTERS):
            lines = [block + stream.readline()]
            quotes = lines[0].count('"') if '"' in lines[0] else 0
            while quotes % 2 and (line := stream.readline()):  # never cut inside a quoted cell
                lines.append(line)
                quotes += line.count('"')
            block = "".join(lines)
            columns = None if quotes % 2 else _parse_regular(block, dialect, len(table.names))
            if columns is None:
                chunk = _from_rows(table, dialect.split(io.StringIO(block), table.path, first))
            else:
                chunk = Chunk(np.arange(first, first + len(columns[0])), columns)
            first += len(chunk.rows)
            yield chunk


def _parse_regular(block: str, dialect: Dialect, width: int) -> list[pa.StringArray] | None:
    if ("#" in block and dialect.comments) or ('"' in block and ' "' in block):
        return None
    if dialect.separator == " ":
        block = block.replace("\t", " ")
    try:
        parsed = pyarrow.csv.read_csv(
            pa.py_buffer(block.encode()),
            pyarrow.csv.ReadOptions(
                column_names=[str(i) for i in range(width)],
                use_threads=False,
                block_size=8 * len(block),
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types={str(i): pa.string() for i in range(width)}
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in parsed.columns]
    # Between blanks, an empty cell is a run of separators.
    if dialect.separator == " " and not all(pc.min(pc.binary_length(c)).as_py() for c in columns):
        return None
    return columns


def _from_rows(table: Table, rows: Iterable[Row]) -> Chunk:
    width = len(table.names)
    numbers, flat = [], []
    for number, cells in rows:
        if len(cells) != width and len(cells := table.fit(cells)) > width:
            raise UserError(
                f"{table.path}, row {number}: {len(cells)} cells where the table has {width} "
                "columns. Put quotes around a cell that holds the separator."
            )
        numbers.append(number)
        flat += cells
    columns = [pa.array(flat[i::width], pa.string()) for i in range(width)]
    return Chunk(np.array(numbers, dtype=np.int64), columns)
