"""A report's plots, as data URLs."""

import base64
import tempfile
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from hldn.plots import panels
from hldn.studies.published import published
from hldn.studies.summary import Group

TIME = "train/cpu_seconds"
MAX_ROWS = 60
MAX_LINES = 10  # as many as there are colours


def data_url(png: Path) -> str:
    return f"data:image/png;base64,{base64.b64encode(png.read_bytes()).decode()}"


def charts(groups: Sequence[Group], keys: Sequence[str]) -> list[tuple[str, str]]:
    """Captioned pictures for each dataset: of the metrics in `keys`, and of training time."""
    by_dataset = defaultdict(list)
    for group in groups:
        by_dataset[group.label.get("dataset", "")].append(group)
    pictures = []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "chart.png")
        for dataset, members in by_dataset.items():
            main = [key for key in keys if key.endswith(f"/{members[0].metric}")]
            shown = [key for key in (*main, TIME) if any(group.values(key) for group in members)]
            if shown:
                _draw(path, members, shown)
                pictures.append((dataset, data_url(path)))
    return pictures


def _draw(path: Path, groups: list[Group], keys: list[str]) -> None:
    varying = [key for key in groups[0].label if len({group.label[key] for group in groups}) > 1]
    for along in (key for key in varying if _is_axis(groups, key)):
        lines = defaultdict(list)
        for group in sorted(groups, key=lambda group: group.settings[along]):
            lines[_name(group, [key for key in varying if key != along])].append(group)
        if len(lines) <= min(MAX_LINES, len(groups) / 2):
            with panels(path, len(keys)) as axes:
                for panel, key in zip(axes, keys, strict=True):
                    _curves(panel, lines, along, key)
            return
    if len(varying) > 2 and any(
        len({g.label[k] for g in groups}) == len(groups) > 5 for k in varying
    ):
        with panels(path, len(varying), (3.2, 2.8)) as axes:  # a search: no value comes twice
            for panel, along in zip(axes, varying, strict=True):
                _scatter(panel, groups, along, keys[0])
        return
    groups = groups[:MAX_ROWS]
    names = [_name(group, varying or list(group.label)) for group in groups]
    width = 3.2 + 0.075 * max(map(len, names)) / len(keys)
    with panels(path, len(keys), (width, 1.3 + 0.26 * len(groups))) as axes:
        for panel, key in zip(axes, keys, strict=True):
            _dots(panel, groups, key)
        axes[0].set_yticks(range(len(groups)), names)


def _is_axis(groups: Sequence[Group], key: str) -> bool:
    values = [group.settings.get(key) for group in groups]
    return all(type(value) in (int, float) for value in values) and len(set(values)) > 2


def _name(group: Group, keys: Sequence[str]) -> str:
    words = (
        f"{key.rpartition('.')[2]}={value}" if "." in key or value[:1].isdigit() else value
        for key in keys
        if (value := group.label[key])
    )
    return textwrap.shorten(" ".join(word[:40] for word in words), 80, placeholder=" ...")


def _papers(groups: Sequence[Group], key: str) -> np.ndarray:
    figures = (published(group).get(key) for group in groups)
    return np.array([figure.value if figure else np.nan for figure in figures])


def _explain_crosses(panel: Axes, groups: Sequence[Group], key: str) -> None:
    if np.isfinite(_papers(groups, key)).any():
        panel.set_title("× the paper's figure", fontsize="small", loc="right")


def _dots(panel: Axes, groups: Sequence[Group], key: str) -> None:
    rows = np.arange(len(groups))
    means, spreads = [g.mean(key) for g in groups], [g.spread(key) for g in groups]
    panel.errorbar(means, rows, xerr=spreads, fmt="o", capsize=3)
    panel.plot(_papers(groups, key), rows, "x", color="black")
    _explain_crosses(panel, groups, key)
    panel.set(xlabel=key, yticks=[], ylim=(len(groups) - 0.5, -0.5))
    panel.locator_params("x", nbins=4)
    if key == TIME:
        panel.set_xlim(left=0, right=1.1 * panel.get_xlim()[1])


def _curves(panel: Axes, lines: dict[str, list[Group]], along: str, key: str) -> None:
    handles, every_x = [], []
    for index, groups in enumerate(lines.values()):
        x = [group.settings[along] for group in groups]
        means, spreads = [g.mean(key) for g in groups], [g.spread(key) for g in groups]
        handles.append(panel.errorbar(x, means, spreads, marker=".", capsize=2, color=f"C{index}"))
        panel.plot(x, _papers(groups, key), "x", color=f"C{index}")
        every_x += x
    panel.set(xlabel=along, ylabel=key)
    _explain_crosses(panel, [group for line in lines.values() for group in line], key)
    if _is_wide(every_x):
        _logarithmic(panel, "x")
    if key == TIME and _is_wide([group.mean(key) for line in lines.values() for group in line]):
        _logarithmic(panel, "y")
    if len(lines) > 1 and panel.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        panel.legend(handles, list(lines), fontsize="small", frameon=False)


def _scatter(panel: Axes, groups: Sequence[Group], along: str, key: str) -> None:
    numeric = _is_axis(groups, along)
    x: list = [group.settings[along] if numeric else group.label[along][:20] for group in groups]
    panel.plot(x, [group.mean(key) for group in groups], "o", alpha=0.7)
    panel.set(xlabel=along, ylabel=key)
    if numeric and _is_wide(x):
        _logarithmic(panel, "x")


def _is_wide(values: Sequence[float]) -> bool:
    return 0 < 20 * min(values) <= max(values)


def _logarithmic(panel: Axes, names: str) -> None:
    for name in names:
        panel.set(**{f"{name}scale": "log"})
        axis = getattr(panel, f"{name}axis")
        # The usual labels are maths, which `panels` turns off.
        axis.set_major_locator(LogLocator(subs=(1, 3)))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
