"""Classes named in stored configs, looked up without running any code that a file chooses."""

import importlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from hldn.errors import UserError

#: `_target_`, the dotted name of a class, and that class's arguments as plain values.
Blueprint = dict[str, Any]
T = TypeVar("T")


def find_class(blueprint: Blueprint, base: type[T]) -> type[T]:
    """A subclass of `base` from the package of `base`, or one that is already imported."""
    target = str(blueprint.get("_target_"))
    package = base.__module__.rpartition(".")[0]
    if own := re.fullmatch(rf"({re.escape(package)}\.\w+)\.\w+", target):
        with suppress(ModuleNotFoundError):
            importlib.import_module(own[1])
    for subclass in _subclasses(base):
        if f"{subclass.__module__}.{subclass.__qualname__}" == target:
            return subclass
    raise UserError(
        f"{target} is not a known {base.__name__}. Put your own class in {package}, "
        "or import it before loading."
    )


def arguments(blueprint: Blueprint) -> dict[str, Any]:
    return {key: value for key, value in blueprint.items() if key != "_target_"}


def _subclasses(base: type[T]) -> Iterator[type[T]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)
