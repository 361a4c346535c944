"""Measures the device pool."""
