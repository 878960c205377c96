from copy import deepcopy

import pytest
import torch
from torch import nn

from hldn.optimizer import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(3, 20, 50), (3, 50, 20)])
def test_singular_vectors_stay_and_singular_values_near_one(shape):
    matrices = 1e-3 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    u, _, vt = torch.linalg.svd(matrices, full_matrices=False)
    core = u.mT @ orthogonalise(matrices) @ vt.mT
    values = core.diagonal(dim1=1, dim2=2)
    assert (values - 1).abs().max() < 0.35
    torch.testing.assert_close(core, values.diag_embed(), atol=1e-4, rtol=0)


def test_steps_equal_those_of_torchs_muon_and_adamw():
    torch.manual_seed(0)
    start = nn.Sequential(nn.Linear(40, 20), nn.Tanh(), nn.Linear(20, 1))
    ours, theirs = deepcopy(start), deepcopy(start)
    matrix, *others = theirs.parameters()
    references = [
        torch.optim.Muon([matrix], 0.01, 0.5, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, 0.01, (0.9, 0.99), weight_decay=0.5),
    ]
    optimizer = Muon(ours, 0.01, 0.5)
    for _ in range(3):
        for weight, twin in zip(ours.parameters(), theirs.parameters(), strict=True):
            weight.grad = torch.randn_like(weight)
            twin.grad = weight.grad.clone()
        for each in (optimizer, *references):
            each.step()
    for weight, twin, first in zip(*(m.parameters() for m in (ours, theirs, start)), strict=True):
        assert (weight - twin).norm() < 0.03 * (twin - first).norm()  # theirs is in bfloat16
