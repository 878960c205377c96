"""Datasets: downloads, caches and the LightningDataModules that hold them."""
