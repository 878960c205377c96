# @package _global_
model: # on one large graph, the paper's 30 steps would keep tens of gigabytes for the gradient
  steps: 4
  width: 32
  layers: 2
