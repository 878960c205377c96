# @package _global_
# The GraphHLDN paper's Table 4. Each seed takes one of the five published splits.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: esol
      model: hldn,hldn_paper,mpnn,descriptors
      seed: range(5)
