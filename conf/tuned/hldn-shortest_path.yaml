# @package _global_
model:
  local_layers: 0 # trees have no rings, and a sum over a hub's neighbours has no bound
  associativity: 0.02 # asks one merge to serve chains of any length
  sparsity: 1e-3 # keeps the sum over very many children in range
  dropout: 0.0 # every epoch has new trees
optimizer:
  weight_decay: 0.05
trainer:
  max_epochs: 8
