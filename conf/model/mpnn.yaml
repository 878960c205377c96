# The GraphHLDN paper's baseline: message passing on the full graph.
_target_: hldn.models.mpnn.MPNN
width: 64
layers: 3
steps: 30
features: all
dropout: 0.0
