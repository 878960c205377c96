# A random graph with planted classes. The defaults are the published setting.
_target_: hldn.data.labelled_graphs.Planted
nodes: 10000
mean_degree: 50
degree_law: power # or triangular, uniform
classes: 3
skew: 3 # how many times likelier a class's favourite neighbour class is
compatibility: null # H itself, in place of classes and skew
class_shares: null # such as [0.8,0.15,0.05]
graph_seed: 0
label_fraction: 0.01
seed: ${seed} # draws the seeds
