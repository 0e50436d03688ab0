"""Other ways to fit a regression, which the workbench and the benchmarks time beside ours."""
