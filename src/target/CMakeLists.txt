burnish_layer(target USES support)
