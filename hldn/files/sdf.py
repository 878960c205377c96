"""SD files as a sheet: the structure, the title and one column for each data field."""

import re
from collections.abc import Iterator
from pathlib import Path

from rdkit import Chem, rdBase

from hldn.chem.reading import MAX_ATOMS
from hldn.errors import UserError
from hldn.files.sheets import Sheet, name_key
from hldn.files.text import Row, open_text

SDF_FORMATS = (".sdf", ".sd", ".mol")

_FIELD = re.compile(r"^>[^<\n]*<(.*)>.*\n((?:.*\S.*\n?)*)", re.MULTILINE)
_END_OF_STRUCTURE = re.compile(r"^M  END.*\n?", re.MULTILINE)


class SdfSheet(Sheet):
    """Row 0 holds the names, and column 0 the mol blocks, which `to_smiles` converts.

    RDKit's suppliers lose the fields of a record that does not parse, so records are split here.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        # Any record may bring a new field, so naming the columns takes a pass of its own.
        self.size = 0
        names: dict[str, str] = {}
        for _, fields in self._records():
            self.size += 1
            names |= fields
        self.fields = list(names)
        taken = set(map(name_key, self.fields))
        self.names = [f"sdf_{own}" if own in taken else own for own in ("smiles", "name")]

    def rows(self) -> Iterator[Row]:
        yield 0, self.names + self.fields
        for number, (block, fields) in enumerate(self._records(), 1):
            title = block.partition("\n")[0].strip()
            yield number, [block, title, *(fields.get(name, "") for name in self.fields)]

    def last_row(self) -> int:
        return self.size

    def _records(self) -> Iterator[tuple[str, dict[str, str]]]:
        found = False
        for text in self._texts():
            end = _END_OF_STRUCTURE.search(text)
            cut = end.end() if end else len(text)
            found |= bool(end)
            yield text[:cut], {name: value.strip() for name, value in _FIELD.findall(text, cut)}
        if not found:
            raise UserError(f"{self.path} is not an SD file: no structure ends in 'M  END'.")

    def _texts(self) -> Iterator[str]:
        lines: list[str] = []
        with open_text(self.path) as stream:
            for line in stream:
                if line.startswith("$$$$"):
                    yield "".join(lines)
                    lines = []
                else:
                    lines.append(line)
        if "".join(lines).strip():
            yield "".join(lines)


def to_smiles(block: str) -> tuple[str, str]:
    """A mol block's SMILES, or an empty one and the reason."""
    # A blank line between records would shift the three lines above the counts line.
    counts = re.search(r"^.*V[23]000\s*$", block, re.MULTILINE)
    block = "\n\n\n" + block[counts.start() :] if counts else block
    try:
        with rdBase.BlockLogs():
            molecule = Chem.MolFromMolBlock(block, sanitize=False, removeHs=False)
            if molecule is None:
                return "", "the structure block is malformed"
            if molecule.GetNumHeavyAtoms() > MAX_ATOMS:
                return "", f"more than the limit of {MAX_ATOMS:,} atoms"
            Chem.SanitizeMol(molecule)
            return Chem.MolToSmiles(Chem.MolFromMolBlock(block)), ""
    except (ValueError, RuntimeError) as error:
        return "", str(error).strip().partition("\n")[0]
