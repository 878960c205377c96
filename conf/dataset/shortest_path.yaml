# Flag the nodes on the path between two marked nodes.
_target_: hldn.data.trees.TreeTask
task: shortest_path
max_nodes: 100 # in training and validation
trees_per_epoch: 6400
val_trees: 1000
test_nodes: null # exactly this many; null tests at up to max_nodes and at up to 10,000
test_trees: null
test_shape: uniform # or path, star, caterpillar, binary, preferential
seed: 0 # of the validation and test trees
batch_size: 32
