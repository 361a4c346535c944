# cmake -DROOT=src -P CheckLayers.cmake
#
# Fails on an include that reaches up the order of layers, or that takes the operating system or a
# heavy library out of the one folder that may know it.
cmake_minimum_required(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/Layers.cmake)

set(only_in_support "^(sys/|linux/|(unistd|fcntl|dlfcn|spawn|poll|sched|pthread|windows)\\.h$)")
set(only_in_codegen "^llvm")
set(only_in_frontend "^google/protobuf/")
set(only_in_cli "^CLI/")

get_filename_component(ROOT "${ROOT}" ABSOLUTE)
file(GLOB_RECURSE sources RELATIVE "${ROOT}" "${ROOT}/*.h" "${ROOT}/*.cpp")
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" layer "${source}")
  list(FIND BURNISH_LAYERS "${layer}" rank)
  if(rank EQUAL -1)
    message(SEND_ERROR "${source} is in no layer of Layers.cmake")
    continue()
  endif()

  file(STRINGS "${ROOT}/${source}" lines REGEX "^ *# *include")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^[^\"<]*[\"<]([^\">]+).*" "\\1" header "${line}")
    string(REGEX MATCH "^[^/]+" folder "${header}")
    list(FIND BURNISH_LAYERS "${folder}" header_rank)
    if(header_rank GREATER rank)
      message(SEND_ERROR "${source} includes ${header} from a later layer")
    elseif(header MATCHES "\\.\\./")
      message(SEND_ERROR "${source} includes ${header} by a relative path")
    endif()
    foreach(owner IN ITEMS support codegen frontend cli)
      if(header MATCHES "${only_in_${owner}}" AND NOT layer STREQUAL owner)
        message(SEND_ERROR "${source} includes ${header} outside ${owner}")
      endif()
    endforeach()
  endforeach()
endforeach()
