cmake_minimum_required(VERSION 3.25)
project(Burnish VERSION 0.1.0 LANGUAGES C CXX)

option(BURNISH_RUNTIME_ONLY "Build only libburnish and burnish-runtime, which need no LLVM" OFF)
option(BURNISH_PYTHON "Build the Python package, which needs nanobind" OFF)
option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # LLVM often lies outside the loader's path.

include(GNUInstallDirs)
include(cmake/Headers.cmake)
include(cmake/Layers.cmake)
find_package(Threads REQUIRED)

add_library(burnish_options INTERFACE)
if(MSVC)
  target_compile_options(burnish_options INTERFACE /W3 /utf-8)
else()
  target_compile_options(burnish_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers)
  # In a unity build, GCC takes every source for a header.
  target_compile_options(burnish_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
if(WIN32)
  target_compile_definitions(burnish_options INTERFACE
    NOMINMAX WIN32_LEAN_AND_MEAN _WIN32_WINNT=0x0A00 _CRT_SECURE_NO_WARNINGS)
else()
  target_compile_definitions(burnish_options INTERFACE _FILE_OFFSET_BITS=64)
endif()

# A device's programs link to nothing but the system's own libraries.
burnish_headers(fmt fmt/format.h)
add_library(burnish_fmt INTERFACE)
if(BURNISH_RUNTIME_ONLY)
  target_compile_definitions(burnish_fmt INTERFACE FMT_HEADER_ONLY)
  target_link_libraries(burnish_fmt INTERFACE headers::fmt)
  burnish_add_layers(${BURNISH_RUNTIME_LAYERS})
else()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON) # The layers go into the Python module too.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  find_package(fmt REQUIRED)
  target_link_libraries(burnish_fmt INTERFACE fmt::fmt)
  burnish_add_layers(${BURNISH_LAYERS})
endif()

if(BURNISH_PYTHON)
  add_subdirectory(python)
endif()

install(FILES LICENSE TYPE DOC COMPONENT license)
if(NOT BURNISH_RUNTIME_ONLY)
  include(cmake/Bundle.cmake)
  include(cmake/Packages.cmake)
endif()

if(BUILD_TESTING AND NOT BURNISH_RUNTIME_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
