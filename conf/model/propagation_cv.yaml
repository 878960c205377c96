# Recommended for one graph: cross-validates six propagators on the seeds, and runs the best.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.PropagationCV
estimator: ${estimator}
folds: null # null is 3, or 10 below 100 seeds
