defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

run: null # a run folder, or its model.pt
device: auto # or cpu, gpu
dataset: {} # changes to the run's dataset, such as dataset.test_nodes=1000000

hydra:
  output_subdir: null
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_evaluate
  help:
    template: |
      Score a trained model again:  python evaluate.py run=DIR   (or: hldn evaluate ...)

      Change any of these with key=value. device is auto, cpu or gpu, and dataset.KEY
      changes the dataset that the run was trained on.

      $CONFIG
