# Harmonic functions. They assume that neighbours agree.
_target_: hldn.models.propagation.Harmonic
