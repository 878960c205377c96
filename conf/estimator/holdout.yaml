# The H with which LinBP best predicts half of the seeds from the other half. Slow.
method: holdout
splits: 2
