burnish_layer(api USES driver)

include(${PROJECT_SOURCE_DIR}/cmake/CompilerLibrary.cmake)
