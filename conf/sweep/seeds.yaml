# @package _global_
# Five seeds of whatever the command line chooses.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(5)
