# Distant estimation from the flat H alone.
defaults:
  - dcer
  - _self_

restarts: 0
