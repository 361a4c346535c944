find_package(nlohmann_json REQUIRED)

burnish_layer(device USES runtime)
target_link_libraries(burnish_device PRIVATE nlohmann_json::nlohmann_json)
