burnish_layer(target USES runtime)
