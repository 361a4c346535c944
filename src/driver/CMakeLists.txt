burnish_layer(driver USES frontend pool tune)
target_link_libraries(burnish_driver PRIVATE headers::json)
