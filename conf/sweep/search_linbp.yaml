# @package _global_
# Search LinBP's settings and its estimator's, on the graph that the command line chooses.
defaults:
  - /hydra/sweeper/optuna

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: planted
      model: linbp
      model.strength: interval(0.1, 0.95)
      model.echo: none,cancelled
      estimator.max_length: 1,3,5
      estimator.growth: tag(log, interval(0.1, 100))
