find_package(GTest REQUIRED)
include(GoogleTest)

# One program for each layer: tests/ir/*.cpp becomes ir_test.
foreach(layer IN LISTS BURNISH_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources AND TARGET burnish_${layer})
    add_executable(${layer}_test ${sources})
    target_include_directories(${layer}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${layer}_test PRIVATE burnish_${layer} GTest::gmock GTest::gtest_main)
    gtest_discover_tests(${layer}_test DISCOVERY_MODE PRE_TEST)
  endif()
endforeach()
