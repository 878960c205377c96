# Whether each of 2,050 molecules crosses the blood-brain barrier.
defaults:
  - freesolv

name: bbbp
split: scaffold
