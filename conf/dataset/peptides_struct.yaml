# Eleven measures of the 3D shape of 15,535 peptides.
_target_: hldn.data.peptides.PeptidesStruct
batch_size: null
