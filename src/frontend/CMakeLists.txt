# Linked statically and kept out of sight, so that we can share a process with another protobuf.
# Releases since 22 need Abseil, which only their own package files name.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  set(Protobuf_USE_STATIC_LIBS ON)
  find_package(Protobuf REQUIRED)
endif()

add_library(burnish_schemas STATIC onnx/onnx.proto tensorflow/tensorflow.proto)
protobuf_generate(TARGET burnish_schemas APPEND_PATH)
set_target_properties(burnish_schemas PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(burnish_schemas SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(burnish_schemas PUBLIC protobuf::libprotobuf-lite)

burnish_layer(frontend USES ops)
target_link_libraries(burnish_frontend PRIVATE burnish_schemas)
