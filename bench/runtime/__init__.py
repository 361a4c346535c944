"""Measures what is shipped to a device."""
