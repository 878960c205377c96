"""Array code on trees: decompositions, generators and exact solvers."""
