# Only the fuzz preset builds these. Other builds know them, so that they can be linted.
function(burnish_fuzzer name layer)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(${name} PRIVATE burnish_${layer})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

burnish_fuzzer(fuzz_npz support)
burnish_fuzzer(fuzz_model frontend)
burnish_fuzzer(fuzz_messages pool)
