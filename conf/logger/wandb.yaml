kind: wandb
mode: offline # or online
project: hldn
entity: null
