burnish_headers(CLI11 CLI/App.hpp)
burnish_layer(runner USES pool)
target_compile_definitions(burnish_runner PUBLIC BURNISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(burnish_runner PRIVATE headers::CLI11 PUBLIC headers::json)

burnish_program(burnish-runtime main/main.cpp)
target_link_libraries(burnish-runtime PRIVATE burnish_runner)
