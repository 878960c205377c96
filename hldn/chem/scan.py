"""Atoms and bonds from RDKit's own canonical SMILES, in compiled code.

Asking RDKit for each atom's properties from Python costs several times more than parsing the
molecule. Having it write one explicit string, and scanning that, costs less than parsing.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from rdkit import Chem

ELEMENT, AROMATIC, HYDROGENS, CHARGE = range(4)
SINGLE, DOUBLE, TRIPLE, AROMATIC_BOND, OTHER_BOND = range(5)
ELEMENTS = 119  # with 0 for a dummy atom

(OPEN_ATOM, CLOSE_ATOM, OPEN_BRANCH, CLOSE_BRANCH, DOT, PERCENT, NEWLINE) = b"[]().%\n"
(STAR, AT, HYDROGEN, PLUS, MINUS, ZERO, NINE, LOWER_A, LOWER_Z) = b"*@H+-09az"


def _tables() -> tuple[np.ndarray, np.ndarray]:
    """Atomic number by a symbol's first and second byte, and bond type by byte."""
    numbers = np.zeros((128, 128), np.int16)
    for number in range(1, ELEMENTS):
        symbol = Chem.GetPeriodicTable().GetElementSymbol(number)
        for spelling in (symbol, symbol.lower()):
            first, second = spelling.ljust(2, "\0").encode()[:2]
            numbers[first, second] = number
    bonds = np.full(128, SINGLE, np.int16)
    for symbols, kind in ((b"=", DOUBLE), (b"#", TRIPLE), (b":", AROMATIC_BOND)):
        bonds[list(symbols)] = kind
    bonds[list(b"$~<>")] = OTHER_BOND
    return numbers, bonds


_TABLES = _tables()


class Scanned(NamedTuple):
    """Molecules side by side.

    Attributes:
        atoms: [atoms, 4], columns ELEMENT to CHARGE.
        bonds: [bonds, 3]: two atoms, numbered across all the molecules, and the type.
        counts: [molecules, 2] of atoms and of bonds.
    """

    atoms: np.ndarray
    bonds: np.ndarray
    counts: np.ndarray


def scan(smiles: list[str]) -> Scanned:
    """Read the `smiles` of `hldn.chem.reading.Canonical` values; no other SMILES will do."""
    text = "".join(f"{line}\n" for line in smiles).encode()
    return _scan(np.frombuffer(text, np.uint8), len(smiles), *_TABLES)


@njit(cache=True, inline="always")
def _number(text: np.ndarray, at: int, default: int) -> tuple[int, int]:
    start, value = at, 0
    while ZERO <= text[at] <= NINE:
        value, at = 10 * value + text[at] - ZERO, at + 1
    return (value if at > start else default), at


@njit(cache=True)
def _read_atom(text: np.ndarray, at: int, numbers: np.ndarray, atom: np.ndarray) -> int:
    """Fill `atom` from `isotope symbol chirality hydrogens charge :map]`; return where it ends."""
    _, at = _number(text, at, 0)
    first, second = text[at], text[at + 1] if LOWER_A <= text[at + 1] <= LOWER_Z else 0
    atom[ELEMENT], atom[AROMATIC] = numbers[first, second], first >= LOWER_A
    at += 2 if second else 1
    while text[at] != CLOSE_ATOM:
        symbol, at = text[at], at + 1
        if symbol == AT and AT < text[at] < OPEN_ATOM and text[at] != HYDROGEN:
            at += 2  # a stereo class: the H of @OH1 is no hydrogen
        elif symbol == HYDROGEN:
            atom[HYDROGENS], at = _number(text, at, 1)
        elif symbol in (PLUS, MINUS):
            size, at = _number(text, at, 1)
            atom[CHARGE] = size if symbol == PLUS else -size
    return at + 1


@njit(cache=True)
def _scan(text: np.ndarray, molecules: int, numbers: np.ndarray, types: np.ndarray) -> Scanned:
    atoms = np.zeros((len(text) // 2, 4), np.int16)
    bonds = np.empty((len(text) // 2, 3), np.int64)
    ends = np.zeros((molecules + 1, 2), np.int64)
    branches = [0]
    open_rings = {-1: (0, 0)}  # by label: the atom that opened it, and the bond type given there
    at = atom_count = bond_count = molecule = 0
    previous, kind = -1, SINGLE
    while at < len(text):
        symbol, at = text[at], at + 1
        partner = -1
        if symbol in (OPEN_ATOM, STAR):
            if symbol == OPEN_ATOM:
                at = _read_atom(text, at, numbers, atoms[atom_count])
            partner, previous, atom_count = previous, atom_count, atom_count + 1
        elif symbol == PERCENT or ZERO <= symbol <= NINE:
            if symbol != PERCENT:
                label = int(symbol) - ZERO
            elif text[at] == OPEN_BRANCH:
                label, at = _number(text, at + 1, 0)
                at += 1
            else:
                label, at = 10 * (int(text[at]) - ZERO) + text[at + 1] - ZERO, at + 2
            if label in open_rings:
                partner, opened_as = open_rings.pop(label)
                kind = max(kind, opened_as)
            else:
                open_rings[label], kind = (previous, kind), SINGLE
        elif symbol == OPEN_BRANCH:
            branches.append(previous)
        elif symbol == CLOSE_BRANCH:
            previous = branches.pop()
        elif symbol in (DOT, NEWLINE):
            previous = -1
            if symbol == NEWLINE:
                molecule += 1
                ends[molecule] = atom_count, bond_count
        else:
            kind = max(kind, types[symbol])
        if partner >= 0:
            bonds[bond_count] = partner, previous, kind
            bond_count, kind = bond_count + 1, SINGLE
    return Scanned(atoms[:atom_count], bonds[:bond_count], ends[1:] - ends[:-1])
