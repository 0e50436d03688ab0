"""Penalties, selection, robust errors and prediction."""
