# WebKB: links between 251 web pages of 5 kinds (Pei et al. 2020).
defaults:
  - cora

name: wisconsin
