# Linearised belief propagation.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.LinBP
estimator: ${estimator}
echo: none # or cancelled, exact
strength: 0.5 # as a share of the largest that converges
tolerance: 0.02 # stop once a step changes the average node's beliefs by less than this share
iterations: null # or take exactly this many steps
temper_hubs: true # scales down the edges of nodes with outsized degrees
