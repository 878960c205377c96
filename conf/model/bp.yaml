# Loopy belief propagation. Exact on trees; elsewhere it may not converge, and then says so.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.BP
estimator: ${estimator}
damping: 0.5 # the share of its old value that a message keeps
tolerance: 1e-3
max_iterations: 100
temper_hubs: true # scales down the edges of nodes with outsized degrees
