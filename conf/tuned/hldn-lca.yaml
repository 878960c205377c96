# @package _global_
defaults:
  - hldn-shortest_path
