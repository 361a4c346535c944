# find_package(Burnish) gives Burnish::runtime and Burnish::runtime_static, and Burnish::compiler
# unless this is the runtime alone.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/BurnishTargets.cmake)
