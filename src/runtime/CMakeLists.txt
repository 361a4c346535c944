burnish_headers(dlpack dlpack/dlpack.h)
burnish_layer(runtime USES support)
target_include_directories(burnish_runtime PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(burnish_runtime PRIVATE BURNISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(burnish_runtime PUBLIC headers::dlpack)

include(${PROJECT_SOURCE_DIR}/cmake/RuntimeLibrary.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/Vta.cmake)
