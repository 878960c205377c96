# @package _global_
# The GraphHLDN paper's Table 3.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: peptides_struct
      model: hldn,hldn_paper,mpnn,descriptors
      seed: range(3)
