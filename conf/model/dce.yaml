# The published pipeline: DCE with restarts, then LinBP.
defaults:
  - linbp
