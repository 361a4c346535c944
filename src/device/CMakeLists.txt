burnish_layer(device USES runtime)
target_link_libraries(burnish_device PRIVATE headers::json)
