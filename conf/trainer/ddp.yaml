# One process per device, with gradients averaged. dataset.batch_size is per process.
defaults:
  - default

devices: 2 # on each node; auto takes every GPU
num_nodes: 1
