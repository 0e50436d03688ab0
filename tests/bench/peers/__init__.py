"""Other ways to fit the same regression."""
