burnish_layer(graph USES ir)
