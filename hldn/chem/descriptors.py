"""Fixed-length descriptions of molecules, computed by RDKit."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import Descriptors, rdFingerprintGenerator

from hldn.chem.reading import parse_ignoring_valence
from hldn.errors import UserError

FINGERPRINT_SIZE = 2048
#: These look at all pairs of atoms, and are left missing for molecules of more than `LARGE` atoms.
SLOW = ("BCUT", "Ipc", "EState", "Bertz", "Balaban", "qed")
LARGE = 100

_FUNCTIONS: dict[str, Callable[[Chem.Mol], float]] = dict(Descriptors.descList)


def descriptor_names() -> list[str]:
    return list(_FUNCTIONS)


def descriptors(smiles: Sequence[str], names: Sequence[str]) -> np.ndarray:
    """[molecules, names], NaN where RDKit has no finite value."""
    if unknown := set(names) - set(_FUNCTIONS):
        raise UserError(f"The model needs {min(unknown)}, which this RDKit lacks. Train it again.")
    everything = [(column, _FUNCTIONS[name]) for column, name in enumerate(names)]
    quick = [entry for entry in everything if not any(word in names[entry[0]] for word in SLOW)]
    values = np.full((len(smiles), len(names)), np.nan)
    with rdBase.BlockLogs():
        for row, molecule in zip(values, map(_molecule, smiles), strict=True):
            for column, function in quick if molecule.GetNumAtoms() > LARGE else everything:
                with suppress(ValueError, RuntimeError, ArithmeticError):  # unusual atoms
                    row[column] = function(molecule)
    return np.where(abs(values) < np.finfo(np.float32).max, values, np.nan).astype(np.float32)


def counts(smiles: Sequence[str]) -> np.ndarray:
    """[molecules, FINGERPRINT_SIZE]: how often each Morgan environment of radius 0 to 2 occurs."""
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=FINGERPRINT_SIZE)
    with rdBase.BlockLogs():
        rows = [morgan.GetCountFingerprintAsNumPy(_molecule(text)) for text in smiles]
    return np.array(rows, np.float32)


def _molecule(smiles: str) -> Chem.Mol:
    return Chem.MolFromSmiles(smiles) or parse_ignoring_valence(smiles)
