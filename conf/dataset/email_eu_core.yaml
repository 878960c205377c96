# Email between 1,005 people in 42 departments (Yin et al. 2017).
defaults:
  - cora

name: email_eu_core
