"""The VTA accelerator's benchmark: `python -m bench.vta`."""
