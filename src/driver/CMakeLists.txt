burnish_layer(driver USES frontend tune)
