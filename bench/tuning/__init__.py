"""Benchmarks of the tuner itself."""
