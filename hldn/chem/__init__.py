"""Molecules as graphs. Built on RDKit and Numba, with no torch."""
