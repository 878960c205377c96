# Your own molecules: CSV, TSV, xlsx, Parquet, SDF or .smi, gzipped or not.
_target_: hldn.data.molecules.Molecules
path: ???
targets: null # columns to predict, such as [logS,logP]; null if there is only one to choose
smiles_column: null # null finds it
task: null # regression, binary or multiclass; null tells from the cells
features: null # further numeric columns to give the model, such as [pH]
split: auto # scaffold, random or kfold; auto is scaffold unless there are too few scaffolds
split_column: null # a column of train, val and test, in place of split
folds: 5
fold: 0
val_fraction: null # null is 0.1, or up to 0.2 for fewer than 300 molecules
test_fraction: 0.1
seed: 0 # of the split
batch_size: null
