# Flag a minimum vertex cover, with weights 1 to 5 and ties going towards a marked root.
defaults:
  - shortest_path

task: vertex_cover
