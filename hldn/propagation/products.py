"""The product of a symmetric sparse matrix and a thin dense one, where nearly all time goes."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numpy.typing import DTypeLike

intrinsic: Any = extending.intrinsic  # its stubs count the typing context as an argument
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_ENTRIES_PER_THREAD = 500_000  # below this, starting a thread costs more than it saves
_PUSH_SHARE = 0.4  # scattering from nonzero rows wins while they hold less of the edges than this


def multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray | None,
    x: np.ndarray,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """W·x in the precision of x (n×k). Given `rows`, all other rows of the result are zero."""
    x = np.ascontiguousarray(x)
    result = aligned_zeros(x.shape, x.dtype)
    lanes = (0,) * x.shape[1]  # a tuple's length is part of its type, so k is compiled in
    if rows is None:
        budget = int(_PUSH_SHARE * len(indices) / THREADS)
        if _push(indptr, indices, weights, x, result, budget, lanes):
            return result
        rows = np.arange(len(x))

    def pull(part: np.ndarray) -> None:
        _pull(indptr, indices, weights, x, result, part, lanes)

    threads = min(THREADS, len(indices) * len(rows) // (len(x) * _ENTRIES_PER_THREAD))
    if threads < 2:
        pull(rows)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(pull, np.array_split(rows, 4 * threads)))
    return result


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line. Rows that straddle two lines nearly double the time."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def pad_columns(x: np.ndarray, spare: int = 0) -> np.ndarray:
    """Append at least `spare` zero columns, to fill SIMD registers: 4 are faster than 3."""
    needed = x.shape[-1] + spare
    width = 1 << (needed - 1).bit_length() if needed < 8 else -(-needed // 8) * 8
    return np.concatenate([x, np.zeros((*x.shape[:-1], width - x.shape[-1]), x.dtype)], axis=-1)


@intrinsic
def _add_row(_: Any, target: Any, i: Any, weight: Any, source: Any, j: Any, lanes: Any) -> Any:
    """target[i] += weight * source[j] as one SIMD operation.

    Numba leaves rows this short scalar, which takes two to four times as long.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(context.get_data_type(target.dtype), len(lanes))

        def row(array: int, index: int) -> Any:
            data = context.make_array(signature.args[array])(context, builder, args[array]).data
            position = context.cast(builder, args[index], signature.args[index], numba.intp)
            first = builder.gep(data, [builder.mul(position, position.type(len(lanes)))])
            return builder.bitcast(first, vector.as_pointer())

        scalar, factor = context.cast(builder, args[2], weight, target.dtype), vector(ir.Undefined)
        for lane in range(len(lanes)):
            factor = builder.insert_element(factor, scalar, ir.IntType(32)(lane))
        total = row(0, 1)
        term = builder.fmul(factor, builder.load(row(3, 4), align=4))
        builder.store(builder.fadd(builder.load(total, align=4), term), total, align=4)

    return numba.void(target, i, weight, source, j, lanes), generate


@numba.njit(cache=True, nogil=True)
def _pull(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray | None,
    x: np.ndarray,
    result: np.ndarray,
    rows: np.ndarray,
    lanes: tuple[int, ...],
) -> None:
    total = np.empty(len(lanes), x.dtype)
    for node in rows:
        for lane in range(len(lanes)):
            total[lane] = 0
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            _add_row(total, 0, 1 if weights is None else weights[edge], x, indices[edge], lanes)
        _add_row(result, node, 1, total, 0, lanes)


@numba.njit(cache=True, nogil=True)
def _push(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray | None,
    x: np.ndarray,
    result: np.ndarray,
    budget: int,
    lanes: tuple[int, ...],
) -> bool:
    """Scatter the nonzero rows of x, unless they have more than `budget` edges."""
    nonzero, count = np.empty(len(x), np.uint32), 0
    for node in range(len(x)):
        used = False
        for lane in range(len(lanes)):
            used |= x[node, lane] != 0
        nonzero[count] = node
        count += used
        budget -= used * (indptr[node + 1] - indptr[node])
        if budget < 0:
            return False
    for node in nonzero[:count]:
        for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
            _add_row(result, indices[edge], 1 if weights is None else weights[edge], x, node, lanes)
    return True
