# A few steps that point at the operation where a NaN first appears.
defaults:
  - cpu

max_epochs: 1
limit_train_batches: 3
detect_anomaly: true
