# @package _global_
defaults:
  - hldn_paper-shortest_path
