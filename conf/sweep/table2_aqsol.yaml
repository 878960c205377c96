# @package _global_
# The GraphHLDN paper's Table 2.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: aqsol
      model: hldn,hldn_paper,mpnn,descriptors
      seed: range(3)
