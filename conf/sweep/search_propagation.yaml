# @package _global_
# Search among the propagators that use H, and the settings of its estimator.
defaults:
  - /hydra/sweeper/optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: planted
      model: linbp,prior_aware_linbp,block_model_bp,bp,sbp
      estimator.max_length: 1,3,5
      estimator.growth: tag(log, interval(0.1, 100))
