# Citations between 19,717 papers on 3 topics (Sen et al. 2008; Yang et al. 2016).
defaults:
  - cora

name: pubmed
