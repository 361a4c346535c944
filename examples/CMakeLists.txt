# Two programs that find faces in a photograph, and one that defines an operator. docs/shipping.md
# shows how to build and run them.
cmake_minimum_required(VERSION 3.20)
project(BurnishExamples LANGUAGES C CXX)

find_package(Burnish REQUIRED)
find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)

add_library(photograph STATIC photograph.c)
target_include_directories(photograph SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(photograph PRIVATE $<$<BOOL:${UNIX}>:m>)

add_executable(faces_c faces.c)
target_link_libraries(faces_c PRIVATE photograph Burnish::runtime)

add_executable(faces_cpp faces.cpp)
target_compile_features(faces_cpp PRIVATE cxx_std_17)
target_link_libraries(faces_cpp PRIVATE photograph Burnish::runtime_static)

# An installation of the runtime alone has no compiler.
if(TARGET Burnish::compiler)
  add_executable(distances distances.cpp)
  target_link_libraries(distances PRIVATE Burnish::compiler Burnish::runtime)
endif()
