"""The LightningModules: one for models that descend gradients, one for closed-form estimators."""

import math
from copy import deepcopy
from typing import Any, Literal

import numpy as np
import pytorch_lightning as pl
import torch
from torch import Tensor

from hldn.errors import UserError
from hldn.graphs import Batch
from hldn.losses import best_share, task_loss
from hldn.metrics import Predictions, score
from hldn.models.base import Model, Weight
from hldn.optimizer import Muon

WARM_UP = 0.05  # of all steps
AVERAGED = 0.05  # of the steps so far


class GraphTask(pl.LightningModule):
    """Train any `Model` on the loss and metrics that its spec implies.

    Validation sees a running average of the weights. Single steps are so noisy that their best
    validation score is mostly luck, which does not carry over to other data.

    The best weights and the learning curve are part of every checkpoint, so one file resumes a
    run. Each epoch reseeds torch, so a resumed run draws what an unbroken one would.
    """

    def __init__(
        self,
        model: Model,
        seed: int = 0,
        kind: Literal["muon", "adamw"] = "muon",
        lr: Weight = 1e-2,
        weight_decay: Weight = 0.2,
    ) -> None:
        super().__init__()
        self.model, self.seed = model, seed
        self.average = model if model.closed_form else deepcopy(model).requires_grad_(False)
        self._weights: tuple[Any, Any] = list(self.average.parameters()), list(model.parameters())
        self.kind, self.lr, self.weight_decay = kind, lr, weight_decay
        self.history: list[dict[str, float]] = []
        self.best: dict[str, Any] = {}
        self._losses: list[float] = []
        self._validated: list[tuple[Tensor, ...]] = []

    def configure_optimizers(self) -> Any:
        optimizer = Muon(self.model, self.lr, self.weight_decay, orthogonal=self.kind == "muon")
        steps = self.trainer.estimated_stepping_batches

        def rise_then_fall(step: int) -> float:
            return min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP), 1)

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, rise_then_fall)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]

    def on_train_epoch_start(self) -> None:
        stream = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(stream.generate_state(1)[0]))
        self._losses.clear()

    def training_step(self, batch: Batch, _: int) -> Tensor | None:
        assert batch.y is not None
        output = self.model.run(batch)
        loss = task_loss(self.model.spec, output.prediction, batch.y)
        total = sum(output.penalties.values(), loss)
        if not math.isfinite(total.item()):
            raise UserError(
                f"The loss became {total.item()} in epoch {self.current_epoch + 1}. "
                f"Try a lower optimizer.lr than {self.lr}."
            )
        self._losses.append(loss.item())
        return total

    @torch.no_grad()
    def on_train_batch_end(self, *_: Any) -> None:
        if self.average is not self.model:
            torch._foreach_lerp_(*self._weights, 1 / (1 + AVERAGED * (self.global_step - 1)))

    def validation_step(self, batch: Batch, _: int) -> None:
        assert batch.y is not None
        output = self.average.run(batch)
        values = output.prediction if output.heads is None else output.heads
        self._validated.append((values, batch.y, batch.ptr.diff()))

    def on_validation_epoch_end(self) -> None:
        spec = self.model.spec
        values, y, sizes = map(torch.cat, zip(*self._validated, strict=True))
        self._validated.clear()
        if values.ndim == 3:
            self.average.blend(share := best_share(spec, values, y))
            values = values[..., 0].lerp(values[..., 1], share)
        scores = score(spec, Predictions.join([(values, y, sizes)]))
        if self.trainer.sanity_checking:
            return
        row = {f"val/{name}": value for name, value in scores.items() if "/" not in name}
        if self._losses:
            loss = torch.tensor(self._losses, device=self.device).mean()
            row["train/loss"] = float(self.trainer.strategy.reduce(loss))
        self.log_dict(row)  # every process validates the whole split, so there is nothing to sync
        self.history.append({"epoch": self.current_epoch + 1, **row})
        # Ties go to the later epoch, as does a validation split that cannot be scored.
        error = scores.get(spec.metric, 0.0) * (1 if spec.direction == "min" else -1)
        if error <= self.best.get("error", math.inf):
            weights = deepcopy(self.average.state_dict())
            self.best = {"error": error, "epoch": self.current_epoch + 1, "weights": weights}

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(best=self.best, history=self.history)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.best, self.history = checkpoint["best"], checkpoint["history"]

    def best_model(self) -> Model:
        """The model, given the weights of its best validation epoch."""
        if self.best:
            self.model.load_state_dict(self.best["weights"])
        elif self.history:
            raise UserError(f"Validation gave NaN. Try a lower optimizer.lr than {self.lr}.")
        return self.model.eval()


class EstimatorTask(GraphTask):
    """Fit a closed-form model in a single step, whose batch is the two whole splits."""

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, splits: Any, _: int) -> None:
        self.model.fit(splits["train"], splits["val"])
