burnish_layer(ops USES graph)
