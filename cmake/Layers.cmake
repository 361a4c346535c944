# The folders of src/, lowest first. A folder includes only folders that come before it.
set(BURNISH_RUNTIME_LAYERS support runtime device pool runner)
set(BURNISH_LAYERS ${BURNISH_RUNTIME_LAYERS}
    target ir graph ops frontend passes schedule codegen tune driver api cli)

# burnish_sources(VARIABLE FOLDER) lists a layer's sources, without those of other systems.
function(burnish_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.cpp)
  if(WIN32)
    set(others "posix|linux|macos")
  elseif(APPLE)
    set(others "windows|linux")
  else()
    set(others "windows|macos")
  endif()
  list(FILTER sources EXCLUDE REGEX "^(${others}|main)/")
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# With CMAKE_UNITY_BUILD, a folder is compiled as one file, which takes a third of the time. So no two
# files of a folder may have private things of one name.
function(burnish_join_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${folder}")
  endforeach()
endfunction()

# burnish_layer(NAME [USES layer...]) builds src/NAME as the library burnish_NAME.
function(burnish_layer name)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  burnish_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(burnish_${name} STATIC ${sources})
  target_include_directories(burnish_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM ARG_USES PREPEND burnish_)
  target_link_libraries(burnish_${name} PUBLIC burnish_options ${ARG_USES})
  # Where fmt is all headers, each part would compile it anew.
  if(BURNISH_RUNTIME_ONLY)
    set_target_properties(burnish_${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  else()
    burnish_join_by_folder(burnish_${name})
  endif()
endfunction()

# burnish_program(NAME source...) builds and installs a command.
function(burnish_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
  # Microsoft's std::filesystem reads narrow text in the code page, which this makes UTF-8.
  if(MSVC)
    target_sources(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/utf8.manifest)
  endif()
  install(TARGETS ${name} COMPONENT ${name})
endfunction()

# burnish_link_into_shared(TARGET layer...) links layers into a shared library or a module.
function(burnish_link_into_shared target)
  # Debian's static protobuf cannot go into one. Named first, the shared one takes its place.
  if(Protobuf_LITE_LIBRARY_RELEASE MATCHES "^(.*)\\.a$" AND CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_libraries(${target} PRIVATE
      -Wl,--push-state,--no-as-needed ${CMAKE_MATCH_1}.so -Wl,--pop-state)
  endif()
  target_link_libraries(${target} PRIVATE ${ARGN})
endfunction()

# Adds these layers, and has each build check what all of them include.
function(burnish_add_layers)
  foreach(layer IN LISTS ARGN)
    add_subdirectory(src/${layer})
  endforeach()

  set(root ${PROJECT_SOURCE_DIR}/src)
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
