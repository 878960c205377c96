# Aqueous solubility of 1,128 molecules.
_target_: hldn.data.moleculenet.ESOL
split: ${seed} # which of the five published splits, modulo 5
batch_size: null
