# @package _global_
defaults:
  - mpnn-shortest_path
