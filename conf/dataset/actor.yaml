# 7,600 actors in 5 classes, linked by shared Wikipedia pages (Tang et al. 2009; Pei et al. 2020).
defaults:
  - cora

name: actor
