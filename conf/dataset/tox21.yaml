# Twelve toxicity assays on 7,831 molecules, with missing labels.
defaults:
  - freesolv

name: tox21
