# A search by Optuna's TPE sampler, over choice(), range(), interval() and tag(log, interval()).
_target_: hydra_plugins.hldn_sweepers.Optuna
params: null
n_trials: 20 # in all, counting those of earlier attempts in the same folder
n_jobs: 1 # trials handed to the launcher at once
metric: null # such as val/mae; null is the one that selects the best epoch
seed: 0 # of the sampler
