find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(burnish ${sources})
target_compile_definitions(burnish PRIVATE BURNISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(burnish PRIVATE
  burnish_driver burnish_device burnish_runtime burnish_target
  CLI11::CLI11 nlohmann_json::nlohmann_json)
install(TARGETS burnish)
