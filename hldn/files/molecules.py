"""Tables, SMILES lists and SD files as one record for each row, with the user's cells as text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hldn.files.sdf import SDF_FORMATS, SdfSheet, to_smiles
from hldn.files.sheets import open_sheet
from hldn.files.smiles_column import holds_molecules, locate_smiles
from hldn.files.table import Table
from hldn.files.text import format_of


@dataclass(frozen=True, slots=True)
class Record:
    """One input row, with a cell for every column. `problem` says why it cannot be used."""

    row: int
    cells: list[str]
    smiles: str
    problem: str = ""
    mol_block: str | None = None

    def converted(self) -> "Record":
        """This record with its mol block, if it has one, turned into SMILES."""
        if self.mol_block is None:
            return self
        smiles, problem = to_smiles(self.mol_block)
        return replace(
            self, cells=[smiles, *self.cells[1:]], smiles=smiles, problem=problem, mol_block=None
        )


@dataclass(frozen=True)
class MoleculeFile:
    table: Table
    smiles_column: int

    @classmethod
    def open(cls, path: Path, smiles_column: str | None = None) -> "MoleculeFile":
        if format_of(path) in SDF_FORMATS:
            sdf = SdfSheet(path)
            return cls(Table(sdf, sdf.names + sdf.fields, first_row=1, has_header=True), 0)
        sheet = open_sheet(path, prefer=holds_molecules)
        return cls(*locate_smiles(sheet, smiles_column))

    def records(self) -> Iterator[Record]:
        return (record.converted() for record in self.raw_records())

    def raw_records(self) -> Iterator[Record]:
        """Records whose slow step, `Record.converted`, is left for other processes to do."""
        width, separator = len(self.table.names), self.table.sheet.separator
        for number, cells in self.table.rows():
            if isinstance(self.table.sheet, SdfSheet):
                yield Record(number, ["", *cells[1:]], "", mol_block=cells[0])
                continue
            if separator == " ":
                cells = self.table.fit(_join_extension(cells, self.smiles_column))
            smiles, problem = cells[self.smiles_column].strip(), ""
            if len(cells) > width:
                # Between blanks the last column is a name, which may hold more of them.
                if separator != " ":
                    problem = f"{len(cells)} cells where the table has {width} columns"
                cells[width - 1 :] = [(separator or ",").join(cells[width - 1 :])]
            yield Record(number, cells, smiles, problem)


def _join_extension(cells: list[str], column: int) -> list[str]:
    """Keep a CXSMILES extension, as in `C[C@H](N)O |&1:1|`, in its SMILES."""
    if column + 1 < len(cells) and cells[column + 1].startswith("|"):
        cells[column : column + 2] = [" ".join(cells[column : column + 2])]
    return cells
