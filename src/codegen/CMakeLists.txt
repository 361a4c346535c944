burnish_layer(codegen USES passes schedule runtime)

# LLVM's own CMake package needs every library that it was built with. We use only the C API of its
# shared library, so llvm-config says all there is to know.
find_program(LLVM_CONFIG NAMES llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config REQUIRED)
foreach(query version includedir libdir bindir)
  execute_process(COMMAND ${LLVM_CONFIG} --${query} OUTPUT_VARIABLE llvm_${query}
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "Burnish needs LLVM 19 or later, and ${LLVM_CONFIG} is ${llvm_version}. "
                      "Install one, or name it with -DLLVM_CONFIG=PATH.")
endif()
find_library(LLVM_LIBRARY NAMES LLVM LLVM-C HINTS ${llvm_libdir} REQUIRED)

target_include_directories(burnish_codegen SYSTEM PRIVATE ${llvm_includedir})
target_link_libraries(burnish_codegen PRIVATE ${LLVM_LIBRARY})
file(TO_CMAKE_PATH "${llvm_bindir}" llvm_bindir)
target_compile_definitions(burnish_codegen PRIVATE BURNISH_LLVM_BINDIR="${llvm_bindir}")
