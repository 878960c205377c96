# Octanol/water distribution (logD at pH 7.4) of 4,200 molecules.
defaults:
  - freesolv

name: lipo
