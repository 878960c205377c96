# Citations between 3,327 papers on 6 topics (Sen et al. 2008; Yang et al. 2016).
defaults:
  - cora

name: citeseer
