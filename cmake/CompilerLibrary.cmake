# libburnish_compiler: burnish_compiler.hpp and no more, over all the layers.
add_library(burnish_compiler SHARED $<TARGET_OBJECTS:burnish_api>)
set_target_properties(burnish_compiler PROPERTIES
  EXPORT_NAME compiler VERSION ${PROJECT_VERSION} SOVERSION 1 WINDOWS_EXPORT_ALL_SYMBOLS ON)
burnish_link_into_shared(burnish_compiler burnish_driver)
target_compile_features(burnish_compiler INTERFACE cxx_std_17)
target_include_directories(burnish_compiler INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(APPLE)
  target_link_options(burnish_compiler PRIVATE
    LINKER:-exported_symbol,__ZN7burnish8compiler* LINKER:-exported_symbol,__ZNK7burnish8compiler*)
elseif(NOT WIN32)
  file(CONFIGURE OUTPUT compiler.map
       CONTENT "{ global: _ZN7burnish8compiler*; _ZNK7burnish8compiler*; local: *; };\n")
  target_link_options(burnish_compiler PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/compiler.map)
endif()

install(TARGETS burnish_compiler EXPORT Burnish)
install(FILES ${PROJECT_SOURCE_DIR}/include/burnish_compiler.hpp TYPE INCLUDE)
