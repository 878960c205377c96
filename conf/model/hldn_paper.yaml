# GraphHLDN as published.
_target_: hldn.models.hldn.GraphHLDN
width: 64
layers: 3
local_layers: 0
passes: 1
trees: 30
merging: random
root: marked
fragments: largest
pooling: false
fingerprint: 0
features: basic
associativity: 0.1 # the paper gives no weight
sparsity: 0.0
dropout: 0.0
