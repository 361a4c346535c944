# What `cpack` makes in the build folder: a .deb, which takes LLVM and XGBoost from the system.
get_directory_property(llvm_version DIRECTORY src/codegen DEFINITION llvm_version)
string(REGEX MATCH "^[0-9]+" llvm_major "${llvm_version}")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME burnish)
set(CPACK_PACKAGE_CONTACT "The Burnish maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "auto-tuning compiler for deep-learning models")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Burnish reads an ONNX, TensorFlow or TFLite model, finds the fastest code for
each of its kernels by measuring, and writes one library that runs it. This
package has the commands, and the C and C++ libraries with their headers.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# dpkg-shlibdeps finds the libraries that we link to, but for LLVM's, and not what we start or load.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm${llvm_major}, lld-${llvm_major}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm-${llvm_major}, libssl3 | libssl3t64")
include(CPack)
