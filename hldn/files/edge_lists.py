"""A user's edge file and label file as integer arrays."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hldn.errors import UserError
from hldn.files.columns import Chunk, read_chunks
from hldn.files.graph_layout import Layout, edge_layout, label_layout
from hldn.files.numbers import LARGEST, is_missing, is_number, parse_numbers
from hldn.files.table import Table
from hldn.files.targets import class_key

log = logging.getLogger(__name__)

UNLABELLED = -1
_FLOAT_ID = r"^(0|-?[1-9]\d{0,14})(\.0)?$|^\d(\.\d+)?[eE]\+0\d$"


@dataclass(frozen=True)
class EdgeListGraph:
    """The edges exactly as listed: repeats, both directions and self loops are all kept.

    Attributes:
        edges: (2, m) int32 positions in `node_ids`.
        weights: (m,) float64, finite and not negative, or None.
        labels: (n,) int64 positions in `class_names`, or `UNLABELLED`.
        node_ids: Sorted, by value if all are integers, so ids 0 to n - 1 keep their numbers.
        class_names: Sorted, by value if all are numbers.
    """

    edges: np.ndarray
    weights: np.ndarray | None
    labels: np.ndarray
    node_ids: list[str]
    class_names: list[str]


def read_edge_list(
    edges: Path, labels: Path, *, weights: bool | str = True, label_column: str | None = None
) -> EdgeListGraph:
    """Read and check a partly labelled graph.

    Args:
        edges: Rows of source, target and an optional weight.
        labels: Rows of node and class. A blank or `null` class means no label.
        weights: A column's name; True for the one named weight, or the third where there is no
            header; False for none.
        label_column: The name of the column of classes, where that is not clear.
    """
    edge_file, label_file = edge_layout(edges, weights), label_layout(labels, label_column)
    links = [_edge_chunk(edge_file, chunk) for chunk in _certain_rows(edge_file)]
    tags = [_label_chunk(label_file, chunk) for chunk in _certain_rows(label_file)]

    # A first row is data if what it names comes up again.
    if first := _doubtful_row(edge_file):
        named = [column for chunk in links + tags for column in chunk.ids]
        if not links or _occurs(first.columns[:2], named):
            links.insert(0, _edge_chunk(edge_file, first))
        else:
            _report_header(edge_file, first, "source,target", [c for e in links for c in e.ids])
    if not sum(len(chunk.rows) for chunk in links):
        raise UserError(f"{edges} holds no edges.")
    ends = [chunk.ids[side] for side in (0, 1) for chunk in links]
    if first := _doubtful_row(label_file):
        node, label = first.columns
        if _occurs([node], ends) or _occurs([label], [chunk.values for chunk in tags]):
            tags.insert(0, _label_chunk(label_file, first))
        else:
            _report_header(label_file, first, "node,label", ends)

    codes, node_ids = _number_nodes(ends + [chunk.ids[0] for chunk in tags])
    edge_array, listed = np.split(codes, [sum(map(len, ends))])
    node_labels, class_names = _label_nodes(labels, tags, listed, node_ids)
    _check_nodes(edges, labels, edge_array, node_labels, node_ids)
    edge_weights = np.concatenate([c.values for c in links]) if len(edge_file.columns) > 2 else None
    return EdgeListGraph(
        edge_array.reshape(2, -1), edge_weights, node_labels, node_ids, class_names
    )


@dataclass(frozen=True)
class _Parsed:
    """A chunk's row numbers, its columns of node ids, and its weights or classes."""

    rows: range | np.ndarray
    ids: list[pa.Array]
    values: np.ndarray | pa.Array


def _certain_rows(layout: Layout) -> Iterator[Chunk]:
    table = layout.table
    for chunk in read_chunks(replace(table, first_row=table.first_row + layout.first_row_in_doubt)):
        yield Chunk(chunk.rows, [chunk.columns[i] for i in layout.columns])


def _doubtful_row(layout: Layout) -> Chunk | None:
    if not layout.first_row_in_doubt:
        return None
    number, cells = next(layout.table.rows())
    return Chunk(np.array([number]), [pa.array([cells[i].strip()]) for i in layout.columns])


def _occurs(cells: list[pa.Array], columns: list[pa.Array]) -> bool:
    wanted = pa.concat_arrays(cells)
    return any(pc.any(pc.is_in(column.cast(pa.string()), wanted)).as_py() for column in columns)


def _report_header(layout: Layout, first: Chunk, header: str, ids: list[pa.Array]) -> None:
    if any(column.type == pa.string() for column in ids):  # words above numbers need no remark
        log.warning(
            "%s: taking row %d, %s, for a header, as those names occur nowhere else. If it is "
            "data, put the header %s above it.",
            layout.table.path, first.rows[0], [c[0].as_py() for c in first.columns], header,
        )  # fmt: skip


def _edge_chunk(layout: Layout, chunk: Chunk) -> _Parsed:
    ids = [_ids(layout.table, chunk.rows, column) for column in chunk.columns[:2]]
    weights = _weights(layout.table, chunk) if len(chunk.columns) > 2 else np.empty(0)
    return _Parsed(range(len(chunk.rows)), ids, weights)


def _label_chunk(layout: Layout, chunk: Chunk) -> _Parsed:
    nodes, classes = chunk.columns
    classes = pc.if_else(pc.equal(pc.ascii_lower(classes), "null"), "", classes)
    # Some published files pad with rows of null, null.
    keep = pc.or_(pc.not_equal(nodes, "null"), pc.not_equal(classes, ""))
    rows = chunk.rows[keep.to_numpy(zero_copy_only=False)]
    return _Parsed(rows, [_ids(layout.table, rows, nodes.filter(keep))], classes.filter(keep))


def _ids(table: Table, rows: np.ndarray, cells: pa.Array) -> pa.Array:
    """Integers, which are smaller and quicker to match, where that loses nothing; else text."""
    empty = pc.binary_length(cells).to_numpy() == 0
    if empty.any():
        raise UserError(f"{table.path}, row {rows[empty][0]}: a node id is missing.")
    if len(cells) and not cells[0].as_py().isdecimal():  # a cast is slow to fail
        return cells
    try:
        numbers = cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return cells
    return numbers if numbers.cast(pa.string()).equals(cells) else cells


def _weights(table: Table, chunk: Chunk) -> np.ndarray:
    cells = chunk.columns[2]
    try:
        weights = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        weights, problems = parse_numbers(cells.to_pylist(), table.sheet.separator)
        for i, problem in problems.items():
            raise UserError(f"{table.path}, row {chunk.rows[i]}: the weight {problem}.") from None
    for i in np.flatnonzero(~((weights >= 0) & (weights <= LARGEST)))[:1]:
        problem = "is negative" if weights[i] < 0 else "is not a finite number"
        raise UserError(
            f"{table.path}, row {chunk.rows[i]}: the weight {cells[i].as_py()!r} {problem}. "
            "Weights are strengths of 0 or more; dataset.weights=false ignores them."
        )
    return weights


def _number_nodes(columns: list[pa.Array]) -> tuple[np.ndarray, list[str]]:
    """Each cell's position among the sorted distinct ids, and those ids."""
    kind = pa.int64() if all(column.type == pa.int64() for column in columns) else pa.string()
    encoded = pa.chunked_array([column.cast(kind) for column in columns]).dictionary_encode()
    spelled = encoded.chunks[-1].dictionary
    # pandas and NumPy write the integer 7 as 7.0 or 7.0e+00, sometimes in one column only.
    if kind == pa.string() and pc.all(pc.match_substring_regex(spelled, _FLOAT_ID)).as_py():
        with suppress(pa.ArrowInvalid):
            spelled = spelled.cast(pa.float64()).cast(pa.int64())
    distinct = spelled.unique().sort()
    position = pc.index_in(spelled, distinct).to_numpy()
    codes = np.concatenate([position[chunk.indices.to_numpy()] for chunk in encoded.chunks])
    return codes, distinct.cast(pa.string()).to_pylist()


def _label_nodes(
    path: Path, tags: list[_Parsed], nodes: np.ndarray, node_ids: list[str]
) -> tuple[np.ndarray, list[str]]:
    cells = pa.chunked_array([chunk.values for chunk in tags], pa.string())
    names = sorted(name for name in cells.unique().to_pylist() if name)
    if all(map(is_number, names)):
        names.sort(key=class_key)
    _check_classes(path, names)

    classes = pc.index_in(cells, pa.array(names)).fill_null(UNLABELLED).to_numpy()
    labels = np.full(len(node_ids), UNLABELLED, np.int64)
    given = classes != UNLABELLED
    labels[nodes[given]] = classes[given]
    for i in np.flatnonzero(given & (labels[nodes] != classes))[:1]:
        rows = np.concatenate([chunk.rows for chunk in tags])
        j = np.flatnonzero((nodes == nodes[i]) & (classes == labels[nodes[i]]))[0]
        raise UserError(
            f"{path} has conflicting labels: node {node_ids[nodes[i]]!r} is {names[classes[i]]!r} "
            f"in row {rows[i]} and {names[classes[j]]!r} in row {rows[j]}. A node has one class."
        )
    return labels, names


def _check_classes(path: Path, names: list[str]) -> None:
    if len(names) < 2:
        found = f"a single class, {names[0]!r}" if names else "no labels"
        raise UserError(f"{path} holds {found}. Label nodes of at least two classes.")
    spellings: dict[float | str, str] = {}
    for name in names:
        if is_missing(name) or name in ("-1", "?", "None"):
            log.warning("%s: %r counts as a class. Blank or null means no label.", path, name)
        if (other := spellings.setdefault(class_key(name), name)) != name:
            log.warning("%s: %r and %r count as two classes.", path, other, name)


def _check_nodes(
    edge_path: Path, label_path: Path, ends: np.ndarray, labels: np.ndarray, node_ids: list[str]
) -> None:
    linked = np.zeros(len(labels), bool)
    linked[ends] = True
    labelled = labels != UNLABELLED
    unknown = np.flatnonzero(labelled & ~linked)
    message = (
        f"{label_path} has labels for unknown nodes: {len(unknown)} of {labelled.sum()} are in no "
        f"edge of {edge_path}, such as {', '.join(repr(node_ids[i]) for i in unknown[:3])}."
    )
    if len(np.unique(labels[labelled & linked])) < 2:
        raise UserError(
            f"{message} That leaves fewer than two classes. The edges' ids look like "
            f"{node_ids[ends[0]]!r}, and must match exactly."
        )
    if len(unknown):
        log.warning("%s They are kept as nodes without neighbours.", message)
    if tag := next((node for node in node_ids if node[0] == "#"), None):
        log.warning(
            "%s has ids such as %r. A text line that starts with # is a comment, unless that id "
            "is in quotes.", edge_path, tag,
        )  # fmt: skip
