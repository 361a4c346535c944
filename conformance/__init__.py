"""Runs the `onnx` package's backend node tests through the `burnish` command."""
