"""Measures the Python package."""
