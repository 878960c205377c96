# @package _global_
# The GraphHLDN paper's Table 1: tree algorithms, at up to 100 and up to 10,000 nodes.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: shortest_path,lca,vertex_cover
      model: hldn,hldn_paper,mpnn
      seed: range(3)
