# Your own H: give either the matrix or a file.
method: given
matrix: null # such as [[0.2,0.8],[0.8,0.2]], with the classes in sorted order
path: null # a table such as a run's compatibility.csv
