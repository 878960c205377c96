# Local and global consistency. It assumes that neighbours agree.
_target_: hldn.models.propagation.LGC
alpha: 0.9
