"""Tests that need several sessions or servers."""
