"""What the planner makes of estimates: workloads, their true counts, and their times."""
