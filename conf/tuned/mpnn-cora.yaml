defaults:
  - mpnn-planted
