# Single-pass belief propagation: each node hears only its nearest seeds.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.SinglePassBP
estimator: ${estimator}
