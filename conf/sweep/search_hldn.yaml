# @package _global_
# Search GraphHLDN's settings on the dataset that the command line chooses.
defaults:
  - /hydra/sweeper/optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: hldn
      optimizer.lr: tag(log, interval(3e-3, 3e-2))
      optimizer.weight_decay: tag(log, interval(0.03, 1.0))
      model.width: 32,64,128
      model.local_layers: range(4)
      model.dropout: interval(0, 0.3)
