# WebKB: links between 183 web pages of 5 kinds (Pei et al. 2020).
defaults:
  - cora

name: texas
