burnish_layer(schedule USES ir target)
