# @package _global_
dataset:
  val_trees: 100 # each costs 30 passes
optimizer:
  weight_decay: 0.05
trainer:
  max_epochs: 8
