"""Plain `nn.Module`s that need neither Lightning nor Hydra."""
