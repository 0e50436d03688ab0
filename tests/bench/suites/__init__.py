"""A module for each suite, with a function `measure(run)`; options.py lists them."""
