# Citations between 2,708 papers on 7 topics (Sen et al. 2008; Yang et al. 2016).
_target_: hldn.data.public_graphs.PublicGraph
name: cora
label_fraction: 0.1
seed: ${seed} # draws the seeds
