# @package _global_
model:
  local_layers: 0 # trees have no rings, and a sum over a hub's neighbours has no bound
  associativity: 0.02 # carries the merge to chains longer than any in training
  sparsity: 1e-3 # does the same for nodes with many children
  dropout: 0.0 # every epoch has new trees
optimizer:
  weight_decay: 0.05
trainer:
  max_epochs: 8
