"""Fuzzers. Those of the parsers are in C++."""
