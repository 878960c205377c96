kind: muon # on hidden layers, with AdamW on the rest
lr: 1e-2 # the rate rises linearly to this, then falls to zero
weight_decay: 0.2
