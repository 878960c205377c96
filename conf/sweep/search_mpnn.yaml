# @package _global_
# Search the MPNN's settings on the dataset that the command line chooses.
defaults:
  - /hydra/sweeper/optuna
  - override /model: mpnn

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: mpnn
      optimizer.lr: tag(log, interval(1e-3, 3e-2))
      optimizer.weight_decay: tag(log, interval(0.03, 1.0))
      model.width: 32,64,128
      model.steps: tag(log, range(2, 31))
      model.dropout: interval(0, 0.3)
