burnish_layer(runtime USES support)
