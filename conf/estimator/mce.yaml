# Myopic estimation, from the edges between seeds.
method: mce
