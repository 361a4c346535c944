# VTA's simulators go into burnish_runtime. They would take libburnish, which is for shipping, over
# its 300 KiB.
get_target_property(sources burnish_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "/runtime/vta/[^/]*$")
set_target_properties(burnish_objects PROPERTIES SOURCES "${sources}")

burnish_headers(json nlohmann/json.hpp)
target_link_libraries(burnish_runtime PRIVATE headers::json)
target_compile_definitions(burnish_runtime PRIVATE BURNISH_HAS_VTA)

# The RTL goes into the program as text, so that an installed Burnish can build it for any
# configuration. Verilator wants the package before what imports it.
set(hardware ${PROJECT_SOURCE_DIR}/hardware/vta)
file(GLOB files CONFIGURE_DEPENDS ${hardware}/*.sv ${hardware}/*.cpp)
list(PREPEND files ${hardware}/vta_pkg.sv ${PROJECT_SOURCE_DIR}/src/runtime/vta/pins.h)
list(REMOVE_DUPLICATES files)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
set(entries "")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(READ ${file} text)
  string(APPEND entries "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/vta_hardware.inc CONTENT "@entries@" @ONLY)
target_include_directories(burnish_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
