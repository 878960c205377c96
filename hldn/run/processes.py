"""Which process of a distributed run this is, and which launchers can start such a run."""

import os
from typing import Any

from hydra.conf import HydraConf
from hydra.types import RunMode

from hldn.errors import UserError


def is_distributed(trainer: dict[str, Any]) -> bool:
    devices = trainer.get("devices", 1)
    several = len(devices) > 1 if isinstance(devices, list) else devices != 1
    return several or trainer.get("num_nodes", 1) != 1


def is_main(trainer: dict[str, Any]) -> bool:
    """False for the processes that only compute gradients, whoever started them."""
    ranks = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return not is_distributed(trainer) or all(os.environ.get(name, "0") == "0" for name in ranks)


def launcher_of(hydra: HydraConf) -> str:
    return str(hydra.runtime.choices["hydra/launcher"])


def check_launcher(hydra: HydraConf, trainer: dict[str, Any]) -> None:
    name = launcher_of(hydra)
    if hydra.mode != RunMode.MULTIRUN:
        if name != "basic":
            raise UserError(
                f"hydra/launcher={name} only launches sweeps. Add -m, even for one job."
            )
        return
    tasks, nodes = (hydra.launcher.get(key, 1) for key in ("tasks_per_node", "nodes"))
    if not is_distributed(trainer):
        if (tasks, nodes) != (1, 1):
            raise UserError(
                "Several tasks or nodes per job would repeat it. They need trainer=ddp."
            )
    elif name != "submitit_slurm":
        raise UserError(
            "trainer=ddp cannot run in this sweep: each process that Lightning starts would run "
            "the whole sweep again. Use one device per job, or hydra/launcher=submitit_slurm."
        )
    elif (tasks, nodes) != (trainer["devices"], trainer.get("num_nodes", 1)):
        raise UserError(
            "Slurm starts one task per device, so hydra.launcher.tasks_per_node must equal "
            "trainer.devices, and hydra.launcher.nodes must equal trainer.num_nodes."
        )
