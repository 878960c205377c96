# GraphHLDN at our best setting. The class's docstring explains each key.
_target_: hldn.models.hldn.GraphHLDN
width: 64
layers: 2
local_layers: 2
passes: 1
trees: 1
merging: height
root: marked
fragments: all
pooling: true
fingerprint: 128
features: all
associativity: 0.0
sparsity: 0.0
dropout: 0.1
