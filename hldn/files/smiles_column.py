"""Finding the header and the SMILES column of a sheet."""

import re
from dataclasses import replace

from rdkit import Chem, rdBase

from hldn.errors import UserError
from hldn.files.sheets import SMILES_FORMATS, ParquetSheet, Sheet, filled, name_key
from hldn.files.table import Table, used_width
from hldn.files.text import Row, format_of

_ATOM = r"\[[^\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*]"
_SMILES_TOKENS = re.compile(rf"({_ATOM})({_ATOM}|[-=#$:/\\.()%<>\d])*+( \|.*)?")
_SMILES_NAME = re.compile(r"(canonical|isomeric|standard|std|cx)smiles")


def locate_smiles(sheet: Sheet, name: str | None) -> tuple[Table, int]:
    """The column of that name, or named SMILES, or else the only one that holds molecules."""
    wanted = name_key(name or "smiles")
    head = sheet.head
    if isinstance(sheet, ParquetSheet):
        table = Table.below(sheet, head[0])
    elif headers := [row for row in head if wanted in map(_bare_key, row[1])]:
        table = Table.below(sheet, max(headers, key=lambda row: filled(row[1])))
    else:
        table = _table_around_molecules(sheet)
    if name:
        return table, table.column(name)
    exact = [i for i, own in enumerate(table.names) if _bare_key(own) == wanted]
    if len(exact) == 1:
        return table, exact[0]

    named = [i for i, own in enumerate(table.names) if wanted in name_key(own)]
    holding = _molecule_columns([row for row in head if row[0] >= table.first_row])
    holding = [i for i in holding if i < len(table.names)]
    if format_of(sheet.path) in SMILES_FORMATS and not named and holding[:1] in ([], [0]):
        return table, 0
    candidates = [i for i in named if i in holding] or holding or named
    if len(candidates) == 1:
        return table, candidates[0]
    found = " and ".join(repr(table.names[i]) for i in candidates)
    raise UserError(
        f"{sheet.path}: {f'{found} each hold' if found else 'no column holds'} SMILES. "
        f"Name one 'smiles', or choose it with smiles_column. {table.describe_columns()}"
    )


def holds_molecules(sheet: Sheet) -> bool:
    return bool(_molecule_columns(sheet.head))


def _bare_key(name: str) -> str:
    return name_key(name).lstrip("#") or name


def _table_around_molecules(sheet: Sheet) -> Table:
    """Data starts at the first molecule. Above it, a row as full as that one is the header."""
    head = sheet.head
    is_list = format_of(sheet.path) in SMILES_FORMATS
    columns = _molecule_columns(head)
    start = next((row for row in head if any(_is_spelled(row[1], i) for i in columns)), head[0])
    above = [row for row in head if row[0] < start[0] or not columns]

    def names_smiles(row: Row) -> bool:
        return any("smiles" in name_key(cell) for cell in row[1])

    headers = [row for row in above if filled(row[1]) >= filled(start[1]) - (not row[1][0])]
    if headers and not is_list:
        return Table.below(sheet, max(headers, key=lambda r: (filled(r[1]), names_smiles(r))))
    if is_list and any(_SMILES_NAME.fullmatch(name_key(cell)) for cell in head[0][1]):
        return Table.below(sheet, head[0])

    # A list has no titles, so a bad first line stays a row. Its names may hold blanks.
    first_row = head[0][0] if is_list else start[0]
    widths = {used_width(cells) for number, cells in head if number >= first_row}
    width = 2 if sheet.separator == " " and len(widths) > 1 else max(*widths, 1)
    table = Table.headless(sheet, first_row, width)
    if is_list and width <= 2 and columns[:1] in ([], [0]):
        return replace(table, names=["smiles", "name"][:width])
    return table


def _molecule_columns(rows: list[Row]) -> list[int]:
    """Columns in which, from the first molecule down, at least half the cells are molecules."""
    columns = []
    for i in range(max((len(cells) for _, cells in rows), default=0)):
        cells = [row[i].strip() for _, row in rows if i < len(row) and row[i].strip()]
        verdicts = list(map(_is_molecule, cells))
        # Up to three rows of titles and header above the first molecule are not held against it.
        if any(verdicts) and 2 * sum(verdicts) > len(verdicts) - min(verdicts.index(True), 3) - 1:
            columns.append((i, sum(verdicts)))
    most = max((count for _, count in columns), default=0)
    return [i for i, count in columns if 2 * count > most]


def _is_spelled(cells: list[str], column: int) -> bool:
    return column < len(cells) and _SMILES_TOKENS.fullmatch(cells[column].strip()) is not None


def _is_molecule(cell: str) -> bool:
    if not _SMILES_TOKENS.fullmatch(cell):
        return False
    with rdBase.BlockLogs():
        return len(cell) > 1000 or Chem.MolFromSmiles(cell) is not None
