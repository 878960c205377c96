"""Any tabular file as rows of text, before its header is known."""

import gzip
import io
import logging
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from hldn.errors import UserError
from hldn.files.text import Dialect, Row, format_of, is_gzipped, open_text, reading

log = logging.getLogger(__name__)

HEAD_ROWS = 100
"""How many rows are looked at to find the separator and the header."""

SMILES_FORMATS = (".smi", ".smiles", ".ism", ".cxsmiles")


class Sheet:
    """Rows of text cells, which can be read any number of times."""

    separator: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path

    def rows(self) -> Iterator[Row]:
        """Every row but the blank ones, titles and header included."""
        raise NotImplementedError

    def last_row(self) -> int:
        """No row has a higher number. This is far quicker than reading the rows."""
        raise NotImplementedError

    @cached_property
    def head(self) -> list[Row]:
        rows = list(islice(self.rows(), HEAD_ROWS))
        if not rows:
            raise UserError(f"{self.path} is empty.")
        return rows


class TextSheet(Sheet):
    def __init__(self, path: Path, comments: bool) -> None:
        super().__init__(path)
        smiles_first = format_of(path) in SMILES_FORMATS
        with open_text(path) as stream:
            lines = islice((line for line in stream if line[0] not in "#\n"), HEAD_ROWS)
            self.dialect = Dialect.guess(
                lines, comments=comments or smiles_first, smiles_first=smiles_first
            )
        self.separator = self.dialect.separator

    def rows(self) -> Iterator[Row]:
        with open_text(self.path) as stream:
            for number, cells in self.dialect.split(stream, self.path):
                # A lone "" is how a table of one column writes an empty cell.
                if cells == [""] or filled(cells):
                    yield number, cells

    def last_row(self) -> int:
        lines, block = 0, "\n"
        with open_text(self.path) as stream:
            for block in iter(lambda: stream.read(2**20), ""):
                lines += block.count("\n")
        return lines + (not block.endswith("\n"))


class WorkbookSheet(Sheet):
    def __init__(self, path: Path, sheet: Any) -> None:
        super().__init__(path)
        self.sheet = sheet

    def rows(self) -> Iterator[Row]:
        from python_calamine import CellError

        for number, values in enumerate(self.sheet.iter_rows(preserve_errors=True), 1):
            cells = [v.value if isinstance(v, CellError) else _text(v) for v in values]
            if filled(cells):
                yield number, cells

    def last_row(self) -> int:
        return self.sheet.end[0] + 1


class ParquetSheet(Sheet):
    """Row 0 holds the column names."""

    def __init__(self, path: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        super().__init__(path)
        with reading(path, pa.ArrowException):
            source = _open_binary(path) if is_gzipped(path) else path
            self.file = pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False)

    def batches(self, size: int) -> Iterator[list[Any]]:
        """Columns of Arrow strings."""
        import pyarrow as pa

        def text(column: Any) -> Any:
            if pa.types.is_nested(column.type) or "binary" in str(column.type):
                return pa.array(map(_text, column.to_pylist()), pa.string())
            return column.cast(pa.string()).fill_null("")

        with reading(self.path, pa.ArrowException):
            for batch in self.file.iter_batches(size):
                yield [text(column) for column in batch.columns]

    def rows(self) -> Iterator[Row]:
        yield 0, self.file.schema_arrow.names
        batches = ([column.to_pylist() for column in batch] for batch in self.batches(4096))
        rows = (list(cells) for batch in batches for cells in zip(*batch, strict=True))
        yield from enumerate(rows, 1)

    def last_row(self) -> int:
        return self.file.metadata.num_rows


def open_sheet(
    path: Path, *, comments: bool = False, prefer: Callable[[Sheet], bool] = bool
) -> Sheet:
    """Choose the reader by suffix.

    With `comments`, text lines that start with # are skipped. Of a workbook's visible sheets,
    the first that passes `prefer` is read, or else the first.
    """
    if format_of(path) in (".parquet", ".pq"):
        return ParquetSheet(path)
    if format_of(path) not in (".xlsx", ".xlsm", ".xls", ".ods"):
        return TextSheet(path, comments)

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    with reading(path, CalamineError), _open_binary(path) as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = [WorkbookSheet(path, sheet) for sheet in loaded if sheet.height]
    if not sheets:
        raise UserError(f"{path} is empty.")
    chosen = next(filter(prefer, sheets), sheets[0])
    if len(sheets) > 1:
        log.warning("%s has several sheets; reading only %r.", path, chosen.sheet.name)
    return chosen


def filled(cells: list[str]) -> int:
    """How many cells hold something."""
    return sum(1 for cell in cells if cell.strip())


def name_key(name: str) -> str:
    """A column's name without letter case, spaces or joining marks."""
    return re.sub(r"[\s_.]+", "", name.casefold())


def _open_binary(path: Path) -> BinaryIO:
    return io.BytesIO(gzip.decompress(path.read_bytes())) if is_gzipped(path) else path.open("rb")


def _text(value: object) -> str:
    """A typed cell as its spreadsheet shows it."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return "" if value is None else str(value)
