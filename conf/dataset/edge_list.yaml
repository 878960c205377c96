# Your own graph: CSV, TSV, whitespace or Parquet, gzipped or not.
_target_: hldn.data.labelled_graphs.EdgeList
edges: ??? # source, target and an optional weight
labels: ??? # node and class; blank or null for no label
weights: true # false ignores them; or name their column
label_column: null # null finds it
label_fraction: 1 # below 1, the other labels are hidden and scored
seed: ${seed} # draws the seeds
