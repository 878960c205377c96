"""Columns of measurements, class names and split names as arrays."""

import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hldn.errors import UserError
from hldn.files.numbers import is_missing, is_number, parse_numbers
from hldn.files.sheets import name_key
from hldn.files.table import Table

Kind = Literal["regression", "binary", "multiclass"]
MAX_CLASSES = 1000

SPLIT_NAMES = {
    "train": ("train", "training", "trn", "tr"),
    "val": ("val", "valid", "validation", "validate", "dev"),
    "test": ("test", "testing", "tst", "te", "holdout"),
}

# The class that goes second is the one whose probability a binary model reports.
_NEGATIVE = ("-", "false", "no", "n", "f", "off", "decoy", "low", "benign")
_NEGATIVE_STARTS = ("in", "non", "not", "un", "neg")


@dataclass(frozen=True)
class Cells:
    """One column of a table, with its rows' numbers for messages."""

    table: Table
    name: str
    texts: Sequence[str]
    rows: Sequence[int]

    def without(self, positions: Container[int]) -> "Cells":
        """With these cells blank."""
        return replace(self, texts=["" if i in positions else t for i, t in enumerate(self.texts)])

    def only(self, positions: Sequence[int]) -> "Cells":
        texts = [self.texts[i] for i in positions]
        return replace(self, texts=texts, rows=[self.rows[i] for i in positions])

    def refuse(self, problems: dict[int, str], advice: str) -> None:
        for i, problem in problems.items():
            more = f" ({len(problems) - 1} more cells are bad)" if len(problems) > 1 else ""
            raise UserError(
                f"{self.table.path}, row {self.rows[i]}, column {self.name!r}: {problem}{more}. "
                + advice
            )

    def numbers(self) -> np.ndarray:
        """NaN where a cell is blank."""
        values, problems = parse_numbers(self.texts, self.table.sheet.separator)
        self.refuse(problems, "Write a plain number, or leave the cell blank.")
        return values


@dataclass(frozen=True)
class Targets:
    """`values` is (rows, targets): measurements or positions in `class_names`; NaN if missing."""

    kind: Kind
    values: np.ndarray
    class_names: list[list[str]]


def parse_targets(columns: Sequence[Cells], kind: Kind | None = None) -> Targets:
    """Read the targets as `kind`, or as the kind that their cells suggest."""
    for column in columns:
        if all(map(is_missing, column.texts)):
            raise UserError(f"{column.table.path}: column {column.name!r} holds no values.")
    kind = kind or _common_kind(columns)
    if kind == "regression":
        return Targets(kind, np.stack([column.numbers() for column in columns], axis=1), [])
    names = [_class_names(column, kind) for column in columns]
    values = [class_indices(c.texts, own)[0] for c, own in zip(columns, names, strict=True)]
    return Targets(kind, np.stack(values, axis=1), names)


def class_indices(texts: Sequence[str], names: Sequence[str]) -> tuple[np.ndarray, dict[int, str]]:
    """Each cell's position in `names`, else NaN, and what is wrong with each unknown cell."""
    position = {class_key(name): i for i, name in enumerate(names)}
    lookup = {text: position.get(class_key(text), np.nan) for text in set(texts)}
    values = np.array([lookup[text] for text in texts], dtype=float)
    unknown = (i for i in np.flatnonzero(np.isnan(values)).tolist() if not is_missing(texts[i]))
    return values, {i: f"{texts[i][:40]!r} is not a known class" for i in unknown}


def parse_split(column: Cells) -> np.ndarray:
    """Each row's side: 'train', 'val' or 'test'."""
    sides = {
        word + end: side
        for side, words in SPLIT_NAMES.items()
        for word in words
        for end in ("", "set")
    }
    found = [sides.get(name_key(text).replace("-", ""), "") for text in column.texts]
    problems = {i: f"{column.texts[i]!r} names no split" for i, s in enumerate(found) if not s}
    column.refuse(problems, "Write train, val or test.")
    return np.array(found)


def _common_kind(columns: Sequence[Cells]) -> Kind:
    """Words are classes, and so are two whole numbers. Any other numbers are measurements."""
    kinds: dict[str, Kind] = {}
    for column in columns:
        texts = _present(column.texts)
        distinct = {class_key(text) for text in set(texts)}
        whole = all(isinstance(key, float) and key.is_integer() for key in distinct)
        measured = sum(is_number(text.lstrip("<>≤≥=~ ")) for text in texts)
        if 2 * measured >= len(texts) and any(map(is_number, texts)):
            kinds[column.name] = "binary" if whole and len(distinct) <= 2 else "regression"
        else:
            kinds[column.name] = "binary" if len(distinct) <= 2 else "multiclass"
    found = set(kinds.values())
    if "regression" in found and len(found) > 1:
        listed = ", ".join(f"{name!r} looks {kind}" for name, kind in kinds.items())
        raise UserError(
            f"The targets are of different kinds: {listed}. Train on one kind at a time, or set "
            "dataset.task."
        )
    return "multiclass" if "multiclass" in found else found.pop()


def _class_names(column: Cells, kind: str) -> list[str]:
    """The first spelling of each class, in order of value or of the alphabet, negatives first."""
    spellings: dict[float | str, str] = {}
    for text in dict.fromkeys(_present(column.texts)):
        spellings.setdefault(class_key(text), text.strip())
    where = f"{column.table.path}: column {column.name!r}"
    if len(spellings) == 1:
        if set(spellings) <= {0.0, 1.0} and kind == "binary":
            return ["0", "1"]  # one of many sparse assays may have no positives
        raise UserError(f"{where} holds the single class {next(iter(spellings.values()))!r}.")
    if len(spellings) > (2 if kind == "binary" else MAX_CLASSES):
        shown = ", ".join(map(repr, list(spellings.values())[:5]))
        raise UserError(f"{where} has {len(spellings)} classes, too many for {kind}: {shown}.")

    def order(key: float | str) -> tuple[bool, bool, float | str]:
        word = isinstance(key, str)
        negative = word and (key in _NEGATIVE or str(key).startswith(_NEGATIVE_STARTS))
        return word, not (negative and kind == "binary"), key

    return [spellings[key] for key in sorted(spellings, key=order)]


def class_key(text: str) -> float | str:
    """Active and active are one class, as are 1 and 1.0."""
    text = unicodedata.normalize("NFKC", text).strip().casefold().replace("−", "-")
    return float(text.replace(",", ".")) if is_number(text) else text


def _present(texts: Sequence[str]) -> list[str]:
    """The cells that are not missing. Beside a plus, a lone minus is a class."""
    signs = "+" in texts
    return [text for text in texts if not is_missing(text) or (signs and text.strip() == "-")]
