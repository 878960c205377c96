"""Cells as numbers, however their decimal mark is written."""

import re
from collections.abc import Sequence

import numpy as np

MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "n.a.", "nan", "null", "nd", "n.d."})
LARGEST = float(np.finfo(np.float32).max)

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(_plain(cell)) is not None


def parse_numbers(
    cells: Sequence[str], separator: str | None = None
) -> tuple[np.ndarray, dict[int, str]]:
    """Read one column.

    A cell such as 1,234 or 1.234 could hold a thousands mark, so it is read only if the other
    cells, or a semicolon as the file's `separator`, leave one decimal mark possible.

    Returns:
        The values, NaN where missing or bad, and what is wrong with each bad cell, by position.
    """
    texts = [_plain(cell) for cell in cells]
    certain = "".join(t for t in texts if _NUMBER.fullmatch(t) and not _may_be_thousands(t))
    marks = {mark for mark in ".," if mark in certain}
    if not marks:
        marks = {"," if separator == ";" and any("," in text for text in texts) else "."}

    values = np.full(len(texts), np.nan)
    problems = {}
    for i, text in enumerate(texts):
        if not _NUMBER.fullmatch(text):
            if not is_missing(text):
                problems[i] = f"{text[:40]!r} is not a number"
        elif _may_be_thousands(text) and marks != {text[-4]}:
            whole, decimal = text[:-4] + text[-3:], f"{text[:-4]}{min(marks)}{text[-3:]}0"
            problems[i] = f"{text!r} is ambiguous; write {whole} or {decimal}"
        elif abs(value := float(text.replace(",", "."))) > LARGEST:
            problems[i] = f"{text[:40]!r} is too large"
        else:
            values[i] = value
    return values, problems


def _plain(cell: str) -> str:
    return cell.strip().replace("−", "-")


def _may_be_thousands(text: str) -> bool:
    return _MAY_BE_THOUSANDS.fullmatch(text) is not None
