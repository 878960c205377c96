"""Predictions for new molecules from a saved model, with no Hydra and no Trainer."""
