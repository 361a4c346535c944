cmake_minimum_required(VERSION 3.25)
project(Burnish VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # LLVM often lies outside the loader's path.

include(GNUInstallDirs)
include(cmake/Layers.cmake)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

burnish_add_layers()
install(FILES LICENSE TYPE DOC)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
