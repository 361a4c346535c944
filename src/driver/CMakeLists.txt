burnish_layer(driver USES frontend tune)
target_link_libraries(burnish_driver PRIVATE headers::json)
