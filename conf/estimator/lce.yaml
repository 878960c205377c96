# Linear estimation: the H that best predicts seeds from their labelled neighbours.
method: lce
