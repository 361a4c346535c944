find_package(nlohmann_json REQUIRED)

burnish_layer(tune USES codegen device)
target_link_libraries(burnish_tune PRIVATE nlohmann_json::nlohmann_json)
