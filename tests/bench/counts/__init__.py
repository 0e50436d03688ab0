"""What the suites for approx_count share."""
