"""Sweeps over shots and training lengths, beside the bounds."""
