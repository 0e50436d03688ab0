"""A database's life: dumps, replicas, crashes, DDL, neighbours, upgrades and removal."""
