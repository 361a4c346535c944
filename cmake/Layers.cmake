# The folders of src/, lowest first. A folder includes only folders that come before it.
set(BURNISH_LAYERS
    support target runtime device ir graph ops frontend passes schedule codegen tune driver cli)

# burnish_layer(NAME [USES layer...]) builds src/NAME as the library burnish_NAME.
function(burnish_layer name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(burnish_${name} STATIC ${sources})
  target_include_directories(burnish_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(burnish_${name} PUBLIC -Wall -Wextra -Wno-missing-field-initializers)
  list(TRANSFORM ARG_USES PREPEND burnish_)
  target_link_libraries(burnish_${name} PUBLIC ${ARG_USES})
endfunction()
