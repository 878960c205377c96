# The classical baseline for molecules: RDKit features into LightGBM's boosted trees.
_target_: hldn.models.descriptors.DescriptorTrees
features: descriptors # or counts (Morgan fingerprints, far quicker), or both
rounds: 2000 # at most; boosting stops once validation has not improved for `patience` rounds
patience: 100
learning_rate: 0.05
leaves: 31
