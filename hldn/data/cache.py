"""Arrays that are slow to compute, kept under `data/cache/`."""

import hashlib
import json
import zipfile
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hldn.atomic import atomic_path
from hldn.data.downloads import data_root

Arrays = dict[str, np.ndarray]


def cached(name: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """`compute()`, stored under a hash of `key`: JSON values for all that the result depends on.

    Writes are atomic, so jobs can share the cache with no lock. A damaged entry is computed again.
    """
    digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:20]
    path = data_root() / "cache" / f"{name}-{digest}.npz"
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(path) as stored:
        return dict(stored)
    arrays = compute()
    # A read-only or full disk costs the next run some time, and need not stop this one.
    with suppress(OSError), atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    return arrays
