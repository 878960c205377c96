"""Where the header, the node ids, the weights and the labels are in a graph's two files."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import multimode

from hldn.errors import UserError
from hldn.files.numbers import is_number
from hldn.files.sheets import ParquetSheet, filled, name_key, open_sheet
from hldn.files.table import Table, used_width

log = logging.getLogger(__name__)


def _id_names(words: str) -> set[str]:
    return {word + end for word in words.split() for end in ("", "id", "node", "nodeid")}


SOURCES = _id_names("source src from start head node1 id1")
TARGETS = _id_names("target dst dest destination to end tail node2 id2")
NODES = _id_names("node vertex id")
LABELS = {"label", "labels", "class", "category"}
WEIGHTS = {"weight", "weights", "edgeweight", "w"}
_TITLE_ROWS = 10


@dataclass(frozen=True)
class Layout:
    """A table and the columns to read from it.

    With `first_row_in_doubt`, the first row may be a header with unfamiliar names or data with
    text ids. Only the rest of the graph can tell.
    """

    table: Table
    columns: list[int]
    first_row_in_doubt: bool


def edge_layout(path: Path, weights: bool | str) -> Layout:
    """Columns: source, target and, if there is one, weight."""
    wanted = {name_key(weights)} if isinstance(weights, str) else set()
    table, doubt = _open(
        path, lambda keys: bool(keys & wanted or (keys & SOURCES and keys & TARGETS))
    )
    source, target = _named(table, SOURCES), _named(table, TARGETS)
    ends = _usable(table)[:2] if source is None or target is None else [source, target]
    others = [i for i in _usable(table) if i not in ends]
    if isinstance(weights, str):
        return Layout(table, [*ends, table.column(weights)], doubt)
    if not weights or not others:
        return Layout(table, ends, doubt)

    first = next(table.rows(), (0, table.names))[1]
    names = first if doubt else table.names
    weight = next((i for i in others if name_key(names[i]) in WEIGHTS), None)
    if weight is None and not table.has_header and (not first[2].strip() or is_number(first[2])):
        weight = 2
    if weight is None:
        log.warning(
            "%s: no column is named 'weight', so all edges count the same. To use another "
            "column, set dataset.weights to its name. %s", path, table.describe_columns(),
        )  # fmt: skip
    return Layout(table, ends if weight is None else [*ends, weight], doubt)


def label_layout(path: Path, label_column: str | None) -> Layout:
    """Columns: node and label."""
    wanted = {name_key(label_column)} if label_column else LABELS
    table, doubt = _open(path, lambda keys: bool(keys & wanted))
    label = table.column(label_column) if label_column else _named(table, LABELS)
    node = _named(table, NODES)
    if node is None:
        node = next(i for i in _usable(table) if i != label)
    if label is None:
        label, *rest = (i for i in _usable(table) if i != node)
        if rest:
            raise UserError(
                f"Which column of {path} holds the classes? Name it 'label' or set "
                f"dataset.label_column. {table.describe_columns()}"
            )
    return Layout(table, [node, label], doubt)


def _open(path: Path, is_header: Callable[[set[str]], bool]) -> tuple[Table, bool]:
    sheet = open_sheet(path, comments=True)
    rows = [row for row in sheet.head if filled(row[1]) >= 2]
    if not rows:
        number, cells = sheet.head[0]
        raise UserError(f"{path} needs two filled columns, but row {number} holds {cells[:4]}.")
    for row in rows[:_TITLE_ROWS]:
        if isinstance(sheet, ParquetSheet) or is_header(set(map(name_key, row[1]))):
            return Table.below(sheet, row), False

    # A title is a row of words whose width is not the table's.
    width = max(multimode(used_width(cells) for _, cells in rows[len(rows) // 2 :]))
    number, first = next(r for r in rows if used_width(r[1]) == width or is_number(r[1][0]))
    for title in (row for row in rows if row[0] < number):
        log.warning("%s: skipping row %d as a title: %s", path, *title)
    if not first[0].strip():  # the nameless index column that pandas and R write
        return Table.below(sheet, (number, first)), False
    start = sheet.head[0][0] if number == rows[0][0] and _is_bare_id(sheet.head[0][1]) else number
    width = max(width, used_width(first))
    return Table.headless(sheet, start, width), start == number and not is_number(first[0])


def _is_bare_id(cells: list[str]) -> bool:
    return filled(cells) == 1 and is_number(cells[0])


def _named(table: Table, names: Collection[str]) -> int | None:
    return next((i for i, name in enumerate(table.names) if name_key(name) in names), None)


def _usable(table: Table) -> list[int]:
    return [i for i, name in enumerate(table.names) if name.strip()]
