"""From any spelling of a molecule to the one spelling that the featuriser reads."""

import json
import re
from typing import NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem import rdCIPLabeler

from hldn.errors import UserError

MAX_ATOMS = 5000  # about 600 amino acids
MAX_CHARACTERS = 40 * MAX_ATOMS
MAX_CIP_COMPARISONS = 1_250_000  # RDKit's suggestion; highly symmetric cages can take hours
CIP_CLASSES = {"R": 1, "r": 1, "E": 1, "S": 2, "s": 2, "Z": 2}

_PARSER, _BARE_PARSER = Chem.SmilesParserParams(), Chem.SmilesParserParams()
_PARSER.parseName = _BARE_PARSER.parseName = False  # or "C C O" would silently be methane
_BARE_PARSER.sanitize = _BARE_PARSER.removeHs = False
_STEREO_OR_HYDROGEN = re.compile(r"[@/\\|]|\[\d*[H#]")
_WRITER = Chem.SmilesWriteParams()
_WRITER.allHsExplicit = _WRITER.allBondsExplicit = _WRITER.ignoreAtomMapNumbers = True
_DOUBLE = Chem.MolFromSmarts("[!D1]=[!D1]")


class Canonical(NamedTuple):
    """Canonical SMILES with all bonds and hydrogen counts written out.

    Attributes:
        centres: (atom, CIP class) for stereocentres, with atoms numbered as in `smiles`.
        double_bonds: (atom, atom, CIP class) for stereo double bonds.
    """

    smiles: str
    centres: tuple[tuple[int, int], ...] = ()
    double_bonds: tuple[tuple[int, int, int], ...] = ()


def parse(smiles: str) -> Chem.Mol:
    """The molecule, or a `UserError` with the reason. RDKit logs unless the caller blocks it."""
    smiles = smiles.strip()
    if not smiles:
        raise UserError("no SMILES")
    if not smiles.isascii():  # RDKit would drop such characters from either end
        raise UserError("the SMILES has a character that is not ASCII")
    if len(smiles) > MAX_ATOMS and _is_too_large(smiles):
        raise UserError(f"more than the limit of {MAX_ATOMS:,} atoms")
    if not _STEREO_OR_HYDROGEN.search(smiles):  # looking for them is a fifth of RDKit's parsing
        molecule = Chem.MolFromSmiles(smiles, _BARE_PARSER)
        if molecule and not Chem.SanitizeMol(molecule, catchErrors=True):
            return molecule
    elif molecule := Chem.MolFromSmiles(smiles, _PARSER):
        return molecule
    with rdBase.CaptureErrorLog() as log:
        Chem.MolFromSmiles(smiles, _PARSER)
    reason = re.sub(r"^\[[\d:]+\] ", "", log.messages.partition("\n")[0])
    raise UserError(reason[:200] or "RDKit cannot parse the SMILES")


def _is_too_large(smiles: str) -> bool:
    if len(smiles) > MAX_CHARACTERS:
        return True
    bare = Chem.MolFromSmiles(smiles, sanitize=False)
    return bare is not None and bare.GetNumHeavyAtoms() > MAX_ATOMS


def parse_ignoring_valence(smiles: str) -> Chem.Mol:
    """For trusted SMILES only. Keeps every written atom, in order."""
    molecule = Chem.MolFromSmiles(smiles, sanitize=False)
    Chem.SanitizeMol(molecule, Chem.SANITIZE_ALL ^ Chem.SANITIZE_PROPERTIES, catchErrors=True)
    return molecule


def canonical(molecule: Chem.Mol) -> Canonical:
    smiles = Chem.MolToSmiles(molecule, _WRITER)
    has_centres, has_double_bonds = "@" in smiles, "/" in smiles or "\\" in smiles
    if not (has_centres or has_double_bonds):
        return Canonical(smiles)
    # Labelling the written form numbers the atoms as the graph does.
    written = Chem.MolFromSmiles(smiles, sanitize=False)
    written.UpdatePropertyCache(strict=False)
    Chem.SetBondStereoFromDirections(written)
    try:
        rdCIPLabeler.AssignCIPLabels(written, maxRecursiveIterations=MAX_CIP_COMPARISONS)
    except RuntimeError:
        return Canonical(smiles)

    def label(item: Chem.Atom | Chem.Bond) -> int:
        return CIP_CLASSES.get(item.GetProp("_CIPCode"), 0) if item.HasProp("_CIPCode") else 0

    atoms = (at for at, text in enumerate(smiles.split("[")[1:]) if "@" in text)
    bonds = written.GetSubstructMatches(_DOUBLE, maxMatches=MAX_ATOMS) if has_double_bonds else ()
    return Canonical(
        smiles,
        tuple((atom, label(written.GetAtomWithIdx(atom))) for atom in atoms),
        tuple((a, b, label(written.GetBondBetweenAtoms(a, b))) for a, b in bonds),
    )


def written_order(molecule: Chem.Mol) -> list[int]:
    """After `canonical(molecule)`: for each node of its graph, the atom's index in `molecule`."""
    return json.loads(molecule.GetProp("_smilesAtomOutputOrder").replace(",]", "]"))
