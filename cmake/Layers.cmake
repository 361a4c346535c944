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

# Adds every layer, and has each build check what they include.
function(burnish_add_layers)
  set(root ${PROJECT_SOURCE_DIR}/src)
  file(GLOB present CONFIGURE_DEPENDS ${root}/*/CMakeLists.txt)
  foreach(layer IN LISTS BURNISH_LAYERS)
    if(${root}/${layer}/CMakeLists.txt IN_LIST present)
      add_subdirectory(src/${layer})
    endif()
  endforeach()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/*.h ${root}/*.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CheckLayers.cmake)
  add_custom_command(
    OUTPUT layers.checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${sources} ${script} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    COMMENT "Checking the order of includes"
    VERBATIM)
  add_custom_target(check_layers ALL DEPENDS layers.checked)
endfunction()
