"""One sweep of a heavy-light decomposition: up to the roots and, if asked, back down."""

from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hldn.models.layers import MLP, Ending
from hldn.models.levels import Operator, Program, run_levels
from hldn.models.rows import index_on
from hldn.trees.schedule import ABSORB, KINDS, LIGHT, MERGE, Schedule

TRIPLETS = 64
INPUTS = {MERGE: 2, LIGHT: 1, ABSORB: 2}


class TreePass(nn.Module):
    """The MLPs φ, φ2 and φ3 of `hldn.trees.schedule`, and their mirror images.

    The way down undoes the way up. For each operation, last to first, an MLP reads the downward
    state of its target with the upward states of its sources, and gives each source a downward
    state. A root's downward state is its upward one.

    Args:
        layers: Linear layers in each MLP.
        light_ending: With `relu`, a light child that has nothing to say can add exactly zero.
        downward: Whether to return a state for each node, or one for each component.
    """

    def __init__(
        self,
        width: int,
        edge_width: int,
        layers: int,
        light_ending: Literal["norm", "relu"],
        downward: bool,
    ) -> None:
        super().__init__()
        self.edge_width = edge_width

        def mlp(kind: int, states: int, outputs: int, ending: Ending = "norm") -> MLP:
            inputs = states * width + (0 if kind == ABSORB else edge_width)
            return MLP(inputs, *[width] * layers, ending=ending, outputs=outputs)

        self.up = nn.ModuleList(
            mlp(kind, inputs, 1, light_ending if kind == LIGHT else "norm")
            for kind, inputs in INPUTS.items()
        )
        self.down = nn.ModuleList(
            mlp(kind, 1 + inputs, inputs) for kind, inputs in INPUTS.items() if downward
        )

    def forward(
        self, nodes: Tensor, edges: Tensor, schedule: Schedule, penalties: tuple[str, ...] = ()
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """[nodes or components, width], and the values of the named penalties."""
        down_slots = self._down_slots(schedule) if self.down else None
        wanted = [schedule.tops if down_slots is None else down_slots[: len(nodes)]]
        merges = schedule.operations[MERGE]
        if "associativity" in penalties and len(merges.edges):
            picks = torch.randint(len(merges.edges), (3, TRIPLETS)).numpy()
            sides = torch.randint(2, picks.shape).numpy()
            wanted.append(merges.sources[picks, sides].ravel())
        sums = schedule.operations[ABSORB].sources[:, 1]
        wanted.append(sums if "sparsity" in penalties else sums[:0])

        program = self._program(schedule, down_slots, nodes.device)
        slots = index_on(nodes.device, np.concatenate(wanted))
        states = run_levels(program, nodes, edges, slots)
        if not penalties:
            return states, {}
        result, *triplets, light_sums = states.split([len(part) for part in wanted])
        losses = {"sparsity": light_sums.abs().sum() / max(len(sums), 1)}
        if triplets:
            joins = edges[index_on(edges.device, merges.edges[picks[:2]])]
            losses["associativity"] = self._associativity(triplets[0].view(3, TRIPLETS, -1), joins)
        return result, {name: losses[name] for name in penalties if name in losses}

    def _associativity(self, segments: Tensor, joins: Tensor) -> Tensor:
        """|BN(φ(φ(a, b), c)) − BN(φ(a, φ(b, c)))|, with the same two edges on both sides."""

        def merge(upper: Tensor, lower: Tensor, edge: Tensor) -> Tensor:
            return self.up[MERGE](torch.cat([upper, lower, edge], dim=-1))

        ab, bc = merge(segments[:2], segments[1:], joins)
        both = merge(torch.stack([ab, segments[0]]), torch.stack([segments[2], bc]), joins.flip(0))
        left, right = (F.batch_norm(side, None, None, training=True) for side in both)
        return (left - right).abs().mean()

    @staticmethod
    def _down_slots(schedule: Schedule) -> np.ndarray:
        slots = np.arange(schedule.slots, 2 * schedule.slots)
        slots[schedule.tops] = schedule.tops
        return slots

    def _program(
        self, schedule: Schedule, down_slots: np.ndarray | None, device: torch.device
    ) -> Program:
        def operator(mlp: nn.Module, kind: int, *slots: np.ndarray) -> Operator:
            assert isinstance(mlp, MLP)
            arrays = (*slots, schedule.operations[kind].edges)
            sources, targets, edges = (index_on(device, array) for array in arrays)
            reads_edges = self.edge_width and kind != ABSORB
            return Operator(mlp, sources, targets, edges if reads_edges else None)

        kinds = list(enumerate(schedule.operations))
        operators = [operator(self.up[kind], kind, ops.sources, ops.targets) for kind, ops in kinds]
        steps = [
            (kind, ops.bounds[level], ops.bounds[level + 1])
            for level in range(schedule.levels)
            for kind, ops in kinds
        ]
        if down_slots is None:
            return Program(operators, steps, schedule.slots)
        for kind, ops in kinds:
            sources = np.hstack([down_slots[ops.targets], ops.sources])
            operators.append(operator(self.down[kind], kind, sources, down_slots[ops.sources]))
        steps += [(KINDS + kind, start, stop) for kind, start, stop in reversed(steps)]
        return Program(operators, steps, 2 * schedule.slots)
