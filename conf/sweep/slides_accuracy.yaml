# @package _global_
# The slides' accuracy against the share of labelled nodes, for each estimator of H.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: planted
      model: linbp
      estimator: gold,mce,lce,dce,dcer,holdout
      dataset.label_fraction: 0.00057,0.0009,0.009,0.09
      seed: range(10)
