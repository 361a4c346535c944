# burnish_headers(NAME HEADER [SUFFIX]) makes headers::NAME, for a library that is all headers.
#
# Such a library is the same for every system, so a cross build takes this machine's. The folder
# that holds it has this machine's C library too, so only the library itself is linked into view.
function(burnish_headers name header)
  find_path(BURNISH_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN}
            PATHS /usr/include /usr/local/include /opt/homebrew/include
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(folder ${BURNISH_${name}_INCLUDE_DIR})
  if(CMAKE_CROSSCOMPILING)
    string(REGEX MATCH "^[^/]+" top ${header})
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/headers)
    file(CREATE_LINK ${folder}/${top} ${PROJECT_BINARY_DIR}/headers/${top} SYMBOLIC)
    set(folder ${PROJECT_BINARY_DIR}/headers)
  endif()
  add_library(headers::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(headers::${name} INTERFACE ${folder})
endfunction()
