# Hydra's usual grid, which also skips finished jobs, outlives failed ones and writes a report.
_target_: hydra_plugins.hldn_sweepers.Grid
params: null
