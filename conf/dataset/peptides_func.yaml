# Ten functions of 15,535 peptides.
_target_: hldn.data.peptides.PeptidesFunc
batch_size: null
