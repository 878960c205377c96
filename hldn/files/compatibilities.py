"""A user's table of compatibilities between classes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hldn.errors import UserError
from hldn.files.numbers import parse_numbers
from hldn.files.sheets import open_sheet
from hldn.files.targets import class_key
from hldn.files.writer import as_text


def read_compatibilities(path: Path, classes: Sequence[str]) -> np.ndarray:
    """H in the order of `classes`, from a square table such as a run's `compatibility.csv`.

    Class names may head the columns, the rows or both. Without any, the order is that of `classes`.
    """
    sheet, k = open_sheet(path, comments=True), len(classes)
    rows = [[cell.strip() for cell in cells if cell.strip()] for _, cells in sheet.rows()]
    body = rows[-k:]
    if len(body) < k or {len(row) for row in body} not in ({k}, {k + 1}):
        raise UserError(f"{path} must end in {k} rows of {k} numbers, one for each class.")
    values, _ = parse_numbers([cell for row in body for cell in row[-k:]], sheet.separator)
    if np.isnan(values).any():
        row, column = divmod(int(np.isnan(values).argmax()), k)
        raise UserError(f"{path} holds {body[row][column - k]!r} where H needs a number.")

    row_names = [row[0] for row in body if len(row) > k]
    header = rows[-k - 1][-k:] if len(rows) > k else []
    column_names = header if len(header) == k else []  # anything shorter is a title

    def order(names: Sequence[str]) -> list[int]:
        keys = [class_key(as_text(name)) for name in names or classes]
        wanted = [class_key(as_text(name)) for name in classes]
        if set(keys) != set(wanted):
            raise UserError(
                f"{path} names the classes {', '.join(names)}, "
                f"but the labels have {', '.join(classes)}."
            )
        return [keys.index(key) for key in wanted]

    positions = np.ix_(order(row_names or column_names), order(column_names or row_names))
    return values.reshape(k, k)[positions]
