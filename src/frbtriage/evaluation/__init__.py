"""Scoring a morphology model on labelled files, simulations and twins."""
