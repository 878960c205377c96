seed: 0
ensemble: 1
init_from: null
resume: null
dataset:
  _target_: hldn.data.trees.TreeTask
  task: lca
  max_nodes: 100
  trees_per_epoch: 64
  val_trees: 8
  test_nodes: 9
  test_trees: null
  test_shape: uniform
  seed: 0
  batch_size: 32
model:
  _target_: hldn.models.hldn.GraphHLDN
  width: 8
  layers: 2
  local_layers: 0
  passes: 1
  trees: 1
  merging: height
  root: marked
  fragments: all
  pooling: true
  fingerprint: 128
  features: all
  associativity: 0.02
  sparsity: 0.001
  dropout: 0.0
optimizer:
  kind: muon
  lr: 0.01
  weight_decay: 0.05
trainer:
  accelerator: cpu
  devices: 1
  max_epochs: 2
  gradient_clip_val: 1.0
  check_val_every_n_epoch: 1
logger:
  kind: none
