"""The files that a run writes besides its metrics: a module with `write` for each domain."""
