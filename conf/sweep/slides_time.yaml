# @package _global_
# The slides' time against edges, from 10^4 to 10^7. It leaves out holdout, which is slow there.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: planted
      model: linbp
      estimator: gold,mce,lce,dce,dcer
      dataset.nodes: 400,4000,40000,400000
      dataset.label_fraction: 0.1
      seed: range(3)
