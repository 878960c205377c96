"""Text files: opening them, and splitting their lines into cells."""

import csv
import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hldn.errors import UserError

Row = tuple[int, list[str]]
"""A row's number, as a spreadsheet shows it, and its cells."""

# An oversized molecule must reach the check that refuses it on its own row.
csv.field_size_limit(2**27)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str:
    """The suffix in lower case, looking through `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


@contextmanager
def reading(path: Path, also: type[Exception] = OSError) -> Iterator[None]:
    """Turn the ways in which reading a file fails into messages."""
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"There is no file {path}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or xlsx.") from None
    except (OSError, EOFError, zlib.error, also) as error:
        raise UserError(f"Cannot read {path}: {error}") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    opener = gzip.open if is_gzipped(path) else open
    with reading(path), opener(path, "rt", encoding="utf-8-sig") as stream:
        yield stream


@dataclass(frozen=True)
class Dialect:
    """How a line becomes cells. A space as the separator stands for any run of blanks."""

    separator: str
    comments: bool
    quotes: bool = True

    @classmethod
    def guess(cls, lines: Iterable[str], *, comments: bool, smiles_first: bool) -> "Dialect":
        """Take the first separator that splits the most lines, if it splits half of them.

        Semicolons go before commas, which may be decimal marks. With `smiles_first`, only a
        separator straight after the first word counts, since names such as 1,4-dioxane follow.
        """
        sample = [line.strip(" \n") for line in lines if line.strip()]
        if smiles_first:
            sample = [line.split(" ")[0] for line in sample]

        def lines_split(separator: str) -> int:
            rows = (csv.reader([line], delimiter=separator) for line in sample)
            return sum(len(next(row)) > 1 for row in rows)

        best = max("\t;,|", key=lines_split)
        if 2 * lines_split(best) >= len(sample):
            return cls(best, comments)
        # Blanks in a few lines are a title above one column, unless the file is a plain list.
        needed = 1 + (lines_split(best) if comments else len(sample) // 2)
        if smiles_first or lines_split(" ") >= needed:
            return cls(" ", comments, quotes=not smiles_first)
        return cls(best if lines_split(best) else ",", comments)

    def split(self, lines: Iterable[str], path: Path, first_number: int = 1) -> Iterator[Row]:
        """One row for each line, or for several where a quoted cell spans them."""
        reader = csv.reader(
            map(self._tidy, lines),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,  # otherwise one open quote swallows the rest of the file
        )
        number = first_number - 1
        try:
            for number, cells in enumerate(reader, first_number):
                yield number, cells
        except csv.Error as error:
            raise UserError(f"{path}, row {number + 1}: a quote is unmatched ({error}).") from None

    def _tidy(self, line: str) -> str:
        if line.isspace() or (self.comments and line.lstrip().startswith("#")):
            return "\n"
        if self.separator != " ":
            return line
        line = line.replace("\t", " ") if self.quotes else " ".join(line.split())
        return (line.partition(" # ")[0] if self.comments else line).strip()
