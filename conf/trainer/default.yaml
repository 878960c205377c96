# Arguments of Lightning's Trainer. Add others with +trainer.KEY=VALUE.
accelerator: auto
devices: 1
max_epochs: null # null suits the dataset's size
gradient_clip_val: 1.0
check_val_every_n_epoch: 1
