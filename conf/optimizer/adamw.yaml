kind: adamw
lr: 3e-3
weight_decay: 0.01
