# Belief propagation with a field that keeps the classes in balance.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.BlockModelBP
estimator: ${estimator}
