# 11,758 crowd workers, banned or not, linked by shared tasks (Platonov et al. 2023).
defaults:
  - cora

name: tolokers
