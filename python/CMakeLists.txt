# The package `burnish`. In the build it lies in python/, which can be put on PYTHONPATH.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/burnish)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(burnish_python NB_DOMAIN burnish NB_SUPPRESS_WARNINGS ${sources})
set_target_properties(burnish_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY $<1:${package}> UNITY_BUILD_BATCH_SIZE 0)
burnish_link_into_shared(burnish_python burnish_api burnish_runner)
add_dependencies(burnish_python burnish)

# The process may hold another copy of anything that we link.
if(APPLE)
  target_link_options(burnish_python PRIVATE LINKER:-exported_symbol,_PyInit__core)
elseif(NOT WIN32)
  file(CONFIGURE OUTPUT core.map CONTENT "{ global: PyInit__core; local: *; };\n")
  target_link_options(burnish_python PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/core.map)
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/burnish
     burnish/*.py burnish/*.pyi burnish/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/burnish/${module} ${package}/${module}
       SYMBOLIC COPY_ON_ERROR)
endforeach()
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin RESULT ignored SYMBOLIC)

# What an installer would write, by which torch.compile finds its backend.
file(CONFIGURE OUTPUT burnish.dist-info/METADATA
     CONTENT "Metadata-Version: 2.1\nName: burnish\nVersion: ${PROJECT_VERSION}\n")
file(CONFIGURE OUTPUT burnish.dist-info/entry_points.txt
     CONTENT "[torch_dynamo_backends]\nburnish = burnish.torch_backend:compile_graph\n")
