burnish_layer(passes USES ops target)
