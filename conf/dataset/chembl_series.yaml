_target_: hldn.data.chembl_series.ChemblSeries
seed: 0 # of the split
batch_size: null
