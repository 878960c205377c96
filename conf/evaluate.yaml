defaults:
  - _self_
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

run: null # a run folder, or its model.pt
device: auto # or cpu, gpu
dataset: {} # changes to the run's dataset, such as dataset.test_nodes=1000000

input: null # molecules to predict for: CSV, TSV, xlsx, Parquet, SDF or .smi
output: null # .csv or .tsv, gzipped if it ends in .gz; null writes into a new run folder
smiles_column: null # null finds it
coverage: 0.9 # of the intervals
embeddings: false # adds each molecule's learned vector as columns
contributions: null # a folder for pictures of what each atom adds
workers: null # processes; null is one for each core
shards: 1 # cuts the input into this many runs of rows,
shard: 0 # and predicts only this one

hydra:
  output_subdir: null
  job:
    name: hldn
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_evaluate
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_sweep
  help:
    template: |
      Score a trained model again:  python evaluate.py run=DIR   (or: hldn evaluate ...)
      Predict for new molecules:    python evaluate.py run=DIR input=library.smi output=out.csv

      Change any of these with key=value. device is auto, cpu or gpu, and dataset.KEY
      changes the dataset that the run was trained on. For input=FILE: coverage is that of the
      intervals; embeddings=true adds learned vectors; contributions=FOLDER draws what each atom
      adds; workers=N limits the cores; shard=I shards=N predicts one part of the file.

      $CONFIG
