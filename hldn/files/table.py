"""A sheet whose header has been found: named columns above rows of data."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hldn.errors import UserError
from hldn.files.sheets import Sheet, name_key
from hldn.files.text import Row


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    names: list[str]
    first_row: int
    has_header: bool

    @classmethod
    def below(cls, sheet: Sheet, header: Row) -> "Table":
        """The table under a header. Nameless columns at its right edge go, if they are empty."""
        number, names = header
        used = max(used_width(cells[: len(names)]) for n, cells in sheet.head if n >= number)
        return cls(sheet, names[:used], number + 1, has_header=True)

    @classmethod
    def headless(cls, sheet: Sheet, first_row: int, width: int) -> "Table":
        return cls(sheet, [f"column_{i + 1}" for i in range(width)], first_row, has_header=False)

    @property
    def path(self) -> Path:
        return self.sheet.path

    def rows(self) -> Iterator[Row]:
        """Rows of data, padded to the header's width. They are wider only if more is filled."""
        for number, cells in self.sheet.rows():
            if number >= self.first_row:
                yield number, self.fit(cells)

    def fit(self, cells: list[str]) -> list[str]:
        width = len(self.names)
        if len(cells) > width:
            return cells[: max(width, used_width(cells))]
        return cells + [""] * (width - len(cells))

    def find(self, name: str) -> int | None:
        """The column of that name: as spelled or, failing that, in any case and spacing."""
        found = [i for i, own in enumerate(self.names) if own.strip() == name.strip()]
        found = found or [i for i, own in enumerate(self.names) if name_key(own) == name_key(name)]
        if len(found) > 1:
            raise UserError(f"{self.path} has {len(found)} columns named {name!r}. Rename one.")
        return found[0] if found else None

    def column(self, name: str) -> int:
        index = self.find(name)
        if index is None:
            raise UserError(f"{self.path} has no column {name!r}. {self.describe_columns()}")
        return index

    def describe_columns(self) -> str:
        shown = ", ".join(repr(name[:60]) for name in self.names[:40])
        more = f" and {len(self.names) - 40} more" if len(self.names) > 40 else ""
        start = "Its columns are" if self.has_header else "It has no header, so its columns are"
        return f"{start} {shown}{more}."


def used_width(cells: list[str]) -> int:
    """The width up to the last cell that holds something."""
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)
