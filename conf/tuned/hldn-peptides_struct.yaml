# @package _global_
model:
  width: 128 # as in the GraphHLDN paper
