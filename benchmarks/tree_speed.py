"""GraphHLDN beside the MPNN on the shortest-path task, and its growth to a million nodes.

    python -m benchmarks trees
    python -m benchmarks.tree_speed --device cuda

Both networks have their configs' settings; speed does not depend on their weights.
"""

import argparse
import multiprocessing
import resource
from collections.abc import Callable

import hydra
import numpy as np
import torch

from benchmarks.processes import seconds
from hldn.cli import CONF
from hldn.data.tree_problems import draw, task_spec
from hldn.losses import task_loss
from hldn.models.base import Model
from hldn.models.saving import build_model
from hldn.optimizer import Muon
from hldn.trees.shapes import SHAPES, Shape

SPEC = task_spec("shortest_path")


def configured(name: str, device: str) -> Model:
    with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
        config = hydra.compose("train", [f"model={name}", "dataset=shortest_path"])
    return build_model(dict(config.model), SPEC).to(device)


def timed(work: Callable[[], object], device: str, repeats: int) -> float:
    def on_gpu() -> None:
        work()
        torch.cuda.synchronize()

    return seconds(on_gpu, repeats, wall=True) if device == "cuda" else seconds(work, repeats)


def training_step(name: str, device: str) -> float:
    model = configured(name, device)
    optimizer = Muon(model, 1e-3, 0.0)
    batch = draw("shortest_path", "uniform", np.full(32, 100), np.random.default_rng(0)).batch()

    def step() -> None:
        moved = batch.to(device)
        assert moved.y is not None
        output = model.run(moved)
        sum(output.penalties.values(), task_loss(SPEC, output.prediction, moved.y)).backward()
        optimizer.step()
        optimizer.zero_grad()

    return timed(step, device, repeats=6)


@torch.no_grad()
def prediction(name: str, device: str, shape: Shape, size: int, repeats: int = 3) -> float:
    model = configured(name, device).eval()
    batch = draw("shortest_path", shape, np.array([size]), np.random.default_rng(0)).batch()
    return timed(lambda: model(batch.to(device)), device, repeats)


def growth(shape: Shape, device: str) -> str:
    small = prediction("hldn", device, shape, 10**5)
    large = prediction("hldn", device, shape, 10**6, repeats=2)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return f"| {shape} | {small:.3f} s | {large:.2f} s | {large / small:.1f}x | {peak:.2f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    device = parser.parse_args().device
    print("| | hldn | mpnn | ratio |\n|---|---|---|---|")
    jobs: dict[str, Callable[[str], float]] = {
        "training step, 32 trees of 100 nodes": lambda name: training_step(name, device),
        "prediction, 10,000 nodes": lambda name: prediction(name, device, "uniform", 10**4),
    }
    for title, job in jobs.items():
        ours, theirs = 1000 * job("hldn"), 1000 * job("mpnn")
        print(f"| {title} | {ours:.1f} ms | {theirs:.0f} ms | {theirs / ours:.1f}x |")
    print("\n| shape | 10^5 nodes | 10^6 nodes | ratio | peak memory |\n|---|---|---|---|---|")
    for shape in SHAPES:
        with multiprocessing.get_context("spawn").Pool(1) as fresh_process:
            print(fresh_process.apply(growth, (shape, device)), flush=True)


if __name__ == "__main__":
    main()
