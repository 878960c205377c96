"""Pictures, drawn without pyplot so that no window opens and no global state changes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hldn.atomic import atomic_path

STYLE: dict = {"axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}
MAX_COLUMNS = 4


@contextmanager
def panels(
    path: Path, count: int = 1, size: tuple[float, float] = (4, 3.4)
) -> Iterator[list[Axes]]:
    """Yield `count` axes, then save them as a PNG. Names are drawn as they are, never as maths."""
    columns = min(count, MAX_COLUMNS)
    rows = -(-count // columns)
    with rc_context(STYLE):
        figure = Figure((size[0] * columns, size[1] * rows))
        yield [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
        figure.tight_layout()
        figure.set_layout_engine(None)  # or saving would draw everything twice
        with atomic_path(path) as scratch:
            figure.savefig(scratch, format="png", dpi=110)


def learning_curve(path: Path, history: Sequence[dict[str, float]], metric: str) -> None:
    with panels(path, 2) as axes:
        for panel, key in zip(axes, ("train/loss", f"val/{metric}"), strict=True):
            values = [row.get(key, np.nan) for row in history]
            panel.plot([row["epoch"] for row in history], values, marker=".", markersize=3)
            panel.set(xlabel="epoch", ylabel=key)


def parity(panel: Axes, measured: np.ndarray, predicted: np.ndarray) -> None:
    panel.plot(measured, predicted, ".", alpha=0.5, markersize=4)
    if len(measured):
        panel.axline((measured[0], measured[0]), slope=1, color="grey", linewidth=1)
    panel.set(xlabel="measured", ylabel="predicted")


def confusion(
    panel: Axes, measured: np.ndarray, predicted: np.ndarray, classes: Sequence[str]
) -> None:
    """Counts of each pair of class indices, shaded by their share of the measured class."""
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, (predicted.astype(int), measured.astype(int)), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    panel.imshow(shares, cmap="Blues", vmin=0, vmax=1.6, origin="lower")
    panel.set(xlabel="measured", ylabel="predicted")
    if len(classes) <= 12:
        panel.set_xticks(range(len(classes)), classes)
        panel.set_yticks(range(len(classes)), classes)
        for (row, column), count in np.ndenumerate(counts):
            panel.text(column, row, str(count), ha="center", va="center")
