# What VTA's drivers add to burnish_runtime and take from libburnish, which reads no JSON and starts
# no programs, and so has the fast simulator alone.
get_target_property(sources burnish_objects SOURCES)
list(FILTER sources EXCLUDE REGEX "/vta/(config_file|rtl|verilate)\\.cpp$")
set_target_properties(burnish_objects PROPERTIES SOURCES "${sources}")

burnish_headers(json nlohmann/json.hpp)
target_link_libraries(burnish_runtime PRIVATE headers::json)
