"""Several models of one kind, from different starting weights."""

from collections.abc import Sequence

import torch
from torch import nn

from hldn.graphs import Batch
from hldn.models.base import Model, Output


class Ensemble(Model):
    """Members train side by side, each on its own loss, and predict their mean."""

    def __init__(self, members: Sequence[Model]) -> None:
        super().__init__(members[0].spec)
        self.members = nn.ModuleList(members)

    def run(self, batch: Batch) -> Output:
        outputs = [member.run(batch) for member in self.members if isinstance(member, Model)]
        predictions = torch.stack([output.prediction for output in outputs])
        embeddings = [output.embedding for output in outputs if output.embedding is not None]
        heads = [output.heads for output in outputs if output.heads is not None]
        return Output(
            predictions if self.training else predictions.mean(0),
            torch.cat(embeddings, dim=1) if embeddings else None,
            {
                name: torch.stack([output.penalties[name] for output in outputs]).mean()
                for name in outputs[0].penalties
            },
            torch.stack(heads).mean(0) if heads else None,
        )

    def blend(self, share: float) -> None:
        for member in self.members:
            assert isinstance(member, Model)
            member.blend(share)
