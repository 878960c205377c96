# @package _global_
defaults:
  - hldn_paper-shortest_path

model:
  root: random # the marked root is only an input
