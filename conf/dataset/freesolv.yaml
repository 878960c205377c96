# Hydration free energy of 642 molecules, in kcal/mol.
_target_: hldn.data.moleculenet.MoleculeNet
name: freesolv
split: random # or scaffold
seed: ${seed} # of the split
batch_size: null
