# @package _global_
# Search the propagators that assume that neighbours agree.
defaults:
  - /hydra/sweeper/optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: cora
      model: lgc,pagerank
      model.alpha: interval(0.5, 0.99)
