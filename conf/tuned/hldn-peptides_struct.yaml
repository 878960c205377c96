# @package _global_
model:
  width: 128 # as in the GraphHLDN paper
  fingerprint: 64 # keeps within the benchmark's 500,000 parameters
