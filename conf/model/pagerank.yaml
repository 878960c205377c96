# Personalised PageRank. It assumes that neighbours agree.
_target_: hldn.models.propagation.PageRank
alpha: 0.85
