defaults:
  - _self_
  - dataset: chembl_series
  - estimator: null # of H; the propagation models that need one choose dcer
  - model: hldn
  - optimizer: muon
  - trainer: default
  - logger: wandb
  - optional tuned: ${model}-${dataset}
  - sweep: null
  - override hydra/sweeper: grid
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
ensemble: 1 # networks whose predictions are averaged
init_from: null # an earlier run to fine-tune
resume: null # the folder of an interrupted run to continue

hydra:
  output_subdir: null # config.yaml holds the resolved config
  job:
    name: hldn
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_${hydra:runtime.choices.model}_${hydra:runtime.choices.dataset}
  sweep:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S_%f}_sweep
  help:
    template: |
      Train a model:  python train.py model=hldn dataset=aqsol seed=1   (or: hldn train ...)
      Sweep:          python train.py -m model=hldn,mpnn dataset=esol seed=0,1,2
      Continue:       python train.py resume=DIR

      Choose with group=option:

      $APP_CONFIG_GROUPS
      Change any of these with key=value, such as trainer.max_epochs=10:

      $CONFIG
