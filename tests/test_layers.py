"""Imports point one way, and each framework stays in its own part of the package."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "hldn"
#: A part may import only from itself and from earlier rows.
LAYERS = [
    {"errors", "spec", "atomic", "graphs", "hashing", "optimizer"},
    {"blueprints", "workers", "tensor_files", "plots", "losses", "trees", "propagation"},
    {"chem"},
    {"files", "drawing"},
    {"models", "data"},
    {"metrics"},
    {"task", "screening"},
    {"run"},
    {"studies"},
    {"cli", "__init__"},
    {"__main__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
FRAMEWORKS = {
    "hydra": {"cli", "run", "studies"},
    "omegaconf": {"cli", "run", "studies"},
    "wandb": {"run", "studies"},
    "pytorch_lightning": {"task", "data", "run"},
    "torch_geometric": {"models", "data"},
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_imports_point_one_way():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        part = Path(path.relative_to(PACKAGE).parts[0]).stem
        for top, *rest in imported(path):
            upwards = top == "hldn" and rest and rest[0] != part and RANK[rest[0]] >= RANK[part]
            if upwards or part not in FRAMEWORKS.get(top, {part}):
                wrong.append(f"{path.relative_to(PACKAGE)} imports {'.'.join([top, *rest])}")
    assert not wrong


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        ("hldn.cli", {"torch", "numba", "rdkit", "wandb"}),
        ("hldn.models.hldn", {"pytorch_lightning", "torch_geometric", "hydra", "rdkit"}),
    ],
)
def test_light_modules_stay_light(modules, absent):
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=PACKAGE.parent)
    assert not absent & set(loaded.split())
