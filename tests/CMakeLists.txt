find_package(GTest REQUIRED)
include(GoogleTest)

# Builds a hand-written stand-in for a compiled model. Like a real one, it imports nothing.
function(burnish_fixture test source folder)
  cmake_path(GET source STEM name)
  set(fixture ${test}_${name})
  add_library(${fixture} MODULE ${source})
  set_target_properties(${fixture} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_include_directories(${fixture} PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(${fixture} PRIVATE
    -fno-builtin -fno-exceptions -fno-stack-protector -fno-sanitize=all)
  target_link_options(${fixture} PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)
  add_dependencies(${test} ${fixture})
endfunction()

# One program for each layer: tests/ir/*.cpp becomes ir_test. It finds tests/ir/fixtures/NAME.cpp
# built as BURNISH_FIXTURES "/NAME.so", and the command as BURNISH_COMMAND.
foreach(layer IN LISTS BURNISH_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  file(GLOB fixtures CONFIGURE_DEPENDS ${layer}/fixtures/*.c ${layer}/fixtures/*.cpp)
  list(REMOVE_ITEM sources ${fixtures})
  if(sources AND TARGET burnish_${layer})
    set(test ${layer}_test)
    set(fixture_folder ${PROJECT_BINARY_DIR}/fixtures/${layer})
    add_executable(${test} ${sources})
    # They spend their time in the layers, and optimising GoogleTest's macros takes minutes.
    target_compile_options(${test} PRIVATE -O0)
    target_include_directories(${test} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${test} PRIVATE
      BURNISH_FIXTURES="${fixture_folder}"
      BURNISH_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/burnish")
    target_link_libraries(${test} PRIVATE burnish_${layer} GTest::gmock GTest::gtest_main)
    gtest_discover_tests(${test} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
    foreach(fixture IN LISTS fixtures)
      burnish_fixture(${test} ${fixture} ${fixture_folder})
    endforeach()
  endif()
endforeach()

# Oclgrind stands in for the OpenCL driver. It reports what it finds, and carries on. It must not
# optimise, as it misreads the 3-bit integers that LLVM then switches on.
set(OCLGRIND_DRIVER /usr/lib/oclgrind/liboclgrind-rt-icd.so CACHE FILEPATH "Oclgrind as an ICD")
add_test(NAME GpuSchedules.UnderOclgrind COMMAND codegen_test --gtest_filter=*GpuSchedules*)
set(oclgrind OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1
             OCLGRIND_CHECK_API=1 OCLGRIND_LOCAL_MEM_SIZE=65536 OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
set_tests_properties(GpuSchedules.UnderOclgrind PROPERTIES ENVIRONMENT "${oclgrind}"
  FAIL_REGULAR_EXPRESSION "data race;Invalid ;unaligned;divergence;OCLGRIND FATAL;Oclgrind - OpenCL")

add_executable(sample-kernels programs/sample_kernels.cpp)
target_compile_options(sample-kernels PRIVATE -O0)
target_link_libraries(sample-kernels PRIVATE burnish_driver)

add_subdirectory(fuzz)

# These spawn the command as their worker.
foreach(test IN ITEMS api_test device_test tune_test)
  if(TARGET ${test})
    add_dependencies(${test} burnish)
  endif()
endforeach()
