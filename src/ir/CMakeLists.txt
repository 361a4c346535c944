burnish_layer(ir USES support target)
