# @package _global_
defaults:
  - hldn-shortest_path

model:
  layers: 3
  associativity: 3e-3
  sparsity: 1e-4
optimizer:
  weight_decay: 0.02
trainer:
  max_epochs: 25
