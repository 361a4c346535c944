# libburnish, shared and static: burnish.h and no more.
#
# It is compiled apart from the layers, as one file, for size, and with fmt inside it. So it needs
# only the C++ standard library. Its time goes to generated code, and not to this.
burnish_sources(sources ${PROJECT_SOURCE_DIR}/src/runtime)
burnish_sources(support ${PROJECT_SOURCE_DIR}/src/support)
set(needed cgroup cleanup cpu dtype dynamic_library error file hash kernel_files library_format
           native_file pages platform process_id tar tensor text)
list(JOIN needed "|" needed)
list(FILTER support INCLUDE REGEX "/(${needed})\\.cpp$")

add_library(burnish_objects OBJECT ${sources} ${support})
set_target_properties(burnish_objects PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(burnish_objects PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
# That fmt lacks the widest numbers, so it takes another name than a user's own would have.
target_compile_definitions(burnish_objects PRIVATE
  FMT_HEADER_ONLY FMT_USE_INT128=0 FMT_USE_LONG_DOUBLE=0 fmt=burnish_fmt
  BURNISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(burnish_objects PRIVATE
  burnish_options headers::fmt headers::dlpack headers::xxhash)
if(NOT MSVC)
  target_compile_options(burnish_objects PRIVATE -Os -ffunction-sections -fdata-sections)
endif()
if(NOT WIN32)
  target_compile_definitions(burnish_objects PRIVATE "BURNISH_API=__attribute__((visibility(\"default\")))")
endif()

add_library(burnish_shared SHARED $<TARGET_OBJECTS:burnish_objects>)
add_library(burnish_static STATIC $<TARGET_OBJECTS:burnish_objects>)
set_target_properties(burnish_shared PROPERTIES
  OUTPUT_NAME burnish EXPORT_NAME runtime VERSION ${PROJECT_VERSION} SOVERSION 1)
set_target_properties(burnish_static PROPERTIES
  OUTPUT_NAME $<IF:$<BOOL:${MSVC}>,burnish_static,burnish> EXPORT_NAME runtime_static)
foreach(library IN ITEMS burnish_shared burnish_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# The standard library's templates would be exported too, whatever our own visibility is.
set(header ${PROJECT_SOURCE_DIR}/include/burnish.h)
if(WIN32)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} lines REGEX "^BURNISH_API")
  string(REGEX MATCHALL "burnish_[a-z_]+" functions "${lines}")
  list(JOIN functions "\n" functions)
  file(CONFIGURE OUTPUT burnish.def CONTENT "EXPORTS\n${functions}\n")
  target_sources(burnish_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/burnish.def)
  set_target_properties(burnish_shared PROPERTIES PREFIX "")
elseif(APPLE)
  target_link_options(burnish_shared PRIVATE LINKER:-dead_strip LINKER:-exported_symbol,_burnish_*)
else()
  file(CONFIGURE OUTPUT burnish.map CONTENT "{ global: burnish_*; local: *; };\n")
  target_link_options(burnish_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/burnish.map)
endif()
if(NOT MSVC AND NOT APPLE)
  target_link_options(burnish_shared PRIVATE LINKER:--gc-sections)
endif()

# A C program's linker must be told what a C++ compiler would add.
set(cxx_libraries "")
if(NOT MSVC)
  set(cxx_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(TRANSFORM cxx_libraries REPLACE "^.*/lib(.*)\\.a$" "\\1")
  list(FILTER cxx_libraries INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m|pthread)$")
  list(REMOVE_DUPLICATES cxx_libraries)
  target_link_libraries(burnish_static INTERFACE ${cxx_libraries})
endif()

install(TARGETS burnish_shared burnish_static EXPORT Burnish)
install(FILES ${header} ${PROJECT_SOURCE_DIR}/include/burnish.hpp TYPE INCLUDE)
install(FILES ${BURNISH_dlpack_INCLUDE_DIR}/dlpack/dlpack.h
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/burnish)

include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Burnish)
write_basic_package_version_file(BurnishConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Burnish NAMESPACE Burnish:: FILE BurnishTargets.cmake DESTINATION ${package})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/BurnishConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/BurnishConfigVersion.cmake DESTINATION ${package})

# Relative to the file itself, so that the installation can be moved.
file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(APPEND cxx_libraries ${CMAKE_DL_LIBS})
list(TRANSFORM cxx_libraries PREPEND -l)
list(JOIN cxx_libraries " " private_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/burnish.pc.in burnish.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/burnish.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
