# A grid of 10,000 cells, with or without a mine (Platonov et al. 2023).
defaults:
  - cora

name: minesweeper
