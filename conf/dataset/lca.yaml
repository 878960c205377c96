# Pick the lowest common ancestor of two marked nodes, under a marked root.
defaults:
  - shortest_path

task: lca
