"""Fits, counts and learning over foreign partitions."""
