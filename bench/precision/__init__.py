"""The benchmark of int8 and bf16."""
