# Distant estimation with restarts, from the paths between seeds.
method: dce
max_length: 5
growth: 100 # how much more each further step of a path weighs
restarts: 10
