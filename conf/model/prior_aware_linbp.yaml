# LinBP over the degree-normalised graph, less its top eigenvector.
defaults:
  - override /estimator@_global_.estimator: dcer

_target_: hldn.models.propagation.PriorAwareLinBP
estimator: ${estimator}
strength: 0.9 # as a share of the largest that converges
