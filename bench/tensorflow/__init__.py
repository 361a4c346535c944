"""The benchmark of networks from TensorFlow."""
