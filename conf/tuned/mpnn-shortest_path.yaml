# @package _global_
dataset:
  batch_size: 16
  trees_per_epoch: 3200
  val_trees: 200
optimizer:
  weight_decay: 0.05
trainer:
  max_epochs: 5
