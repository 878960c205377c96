"""What each atom adds to a prediction, and its picture."""

import html
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import torch
from rdkit import Chem, rdBase
from rdkit.Chem.Draw import rdMolDraw2D
from torch import Tensor

from hldn.chem.reading import canonical, parse, written_order
from hldn.errors import UserError
from hldn.graphs import Graphs
from hldn.models.base import Model
from hldn.models.layers import NodeInput

STEPS = 16
MAX_DRAWN_ATOMS = 500
RAISES, LOWERS = np.array([0.94, 0.45, 0.3]), np.array([0.35, 0.6, 0.9])
_BATCH_ATOMS = 2**13


@dataclass(frozen=True)
class Explanation:
    """`contributions` has a value for each atom of `molecule`, in the order of its SMILES.

    They are in the target's units, or in log-odds of the class that `caption` names.
    """

    molecule: Chem.Mol
    contributions: np.ndarray
    caption: str

    def svg(self) -> str:
        """Orange atoms raise the prediction and blue ones lower it."""
        atoms = len(self.contributions)
        if atoms > MAX_DRAWN_ATOMS:  # laying them out would take minutes
            raise UserError(f"Molecules of more than {MAX_DRAWN_ATOMS} atoms are not drawn.")
        molecule, colours = Chem.Mol(self.molecule), {}
        strongest = max(abs(self.contributions).max(), 1e-9)
        for index, value in enumerate(self.contributions.tolist()):
            molecule.GetAtomWithIdx(index).SetProp("atomNote", f"{value:+.2f}")
            hue = RAISES if value > 0 else LOWERS
            colours[index] = tuple((1 + (hue - 1) * abs(value) / strongest).tolist())
        width = int(max(450, 130 * atoms**0.5))
        height = 2 * width // 3
        drawer = rdMolDraw2D.MolDraw2DSVG(width, height)
        drawer.drawOptions().useBWAtomPalette()
        drawer.drawOptions().padding = 0.1
        rdMolDraw2D.PrepareAndDrawMolecule(
            drawer, molecule, highlightAtoms=list(colours), highlightAtomColors=colours,
            highlightBonds=[],
        )  # fmt: skip
        drawer.FinishDrawing()
        # RDKit's own legend would read markup in a target's name, and draws only ASCII.
        caption = html.escape(self.caption).encode("ascii", "xmlcharrefreplace").decode()
        text = f"<text x='8' y='{height - 8}' font-family='sans-serif' font-size='14'>{caption}"
        return drawer.GetDrawingText().replace("</svg>", f"{text}</text>\n</svg>")

    _repr_svg_ = svg


def explain(
    model: Model, graph: Graphs, smiles: str, device: torch.device
) -> dict[str, Explanation]:
    with rdBase.BlockLogs():
        molecule = parse(smiles)
    canonical(molecule)
    node_of_atom = np.argsort(written_order(molecule))
    with torch.no_grad():
        prediction = model(graph.batch().to(device))[0].cpu()

    spec, captions, directions = model.spec, [], []
    for index, values in enumerate(prediction.split(spec.output_widths)):
        chosen = int(values.argmax())
        direction = torch.eye(len(values))[chosen]
        if spec.kind == "regression":
            captions.append(f"= {values[0]:.3g}")
        elif spec.kind == "binary":
            captions.append(
                f"= {spec.classes[index][1]} with probability {values[0].sigmoid():.2f}"
            )
        else:  # against the mean of the other classes, as only differences of logits matter
            direction = direction - (1 - direction) / (len(values) - 1)
            share = values.softmax(0)[chosen]
            captions.append(f"= {spec.classes[index][chosen]} with probability {share:.2f}")
        directions.append(direction)
    shares = integrated_gradients(model, graph, torch.block_diag(*directions).to(device))
    return {
        target: Explanation(molecule, own[node_of_atom], f"{target} {caption}")
        for target, own, caption in zip(spec.targets, shares, captions, strict=True)
    }


def integrated_gradients(model: Model, graph: Graphs, directions: Tensor) -> np.ndarray:
    """[directions, nodes] for one graph (Sundararajan, Taly and Yan, ICML 2017).

    With atom i's inputs scaled by a_i, its share of f = direction · prediction is
    ∫₀¹ ∂f/∂a_i at a = (t, ..., t) dt, by the midpoint rule. The shares add up to about
    f(1) − f(0): the molecule against the same skeleton of blank atoms.
    """
    nodes, inputs = len(graph.x), node_inputs(model)
    total = torch.zeros(len(directions), nodes)
    for steps in ((torch.arange(STEPS) + 0.5) / STEPS).split(max(_BATCH_ATOMS // nodes, 1)):
        scales = steps.repeat_interleave(nodes)[:, None].to(directions.device).requires_grad_()
        batch = graph.take(np.zeros(len(steps), int)).batch().to(directions.device)
        with ExitStack() as hooks, torch.enable_grad():
            for module in inputs:
                hooks.enter_context(module.register_forward_hook(lambda _, __, h, a=scales: a * h))
            for index, output in enumerate(directions @ model(batch).sum(0).float()):
                [gradient] = torch.autograd.grad(output, scales, retain_graph=True)
                total[index] += gradient.view(-1, nodes).sum(0).cpu()
    return (total / STEPS).numpy()


def node_inputs(model: Model) -> list[NodeInput]:
    found = [module for module in model.modules() if isinstance(module, NodeInput)]
    if not found:
        raise UserError("Atom contributions need a network. Train one with model=hldn.")
    return found
