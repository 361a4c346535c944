# What Bundle.cmake runs when it installs. It sets `command`, `our_libraries`, `llvm_bindir` and
# `library_folders`.
cmake_policy(VERSION 3.25)
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(folder "${prefix}/lib/burnish")
file(MAKE_DIRECTORY "${folder}")

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Debian has a file of terms for each package.
function(copy_license file)
  file(REAL_PATH "${file}" file)
  string(REGEX REPLACE "^/usr" "*" pattern "${file}")
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  if(EXISTS "/usr/share/doc/${package}/copyright")
    file(MAKE_DIRECTORY "${folder}/licenses")
    file(COPY_FILE "/usr/share/doc/${package}/copyright" "${folder}/licenses/${package}")
  endif()
endfunction()

# Copies what a link leads to, and not the link.
function(copy_as file name)
  message(STATUS "Bundling: ${file}")
  file(COPY_FILE "${file}" "${folder}/${name}")
  file(CHMOD "${folder}/${name}" PERMISSIONS
       OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  copy_license("${file}")
endfunction()

set(tools "")
foreach(name IN ITEMS ld.lld llvm-ar)
  find_program(${name}_path NAMES ${name} ${name}.exe HINTS "${llvm_bindir}" NO_CACHE REQUIRED)
  cmake_path(GET ${name}_path FILENAME copy)
  copy_as("${${name}_path}" ${copy})
  file(REAL_PATH "${${name}_path}" tool)
  list(APPEND tools "${tool}")
  list(APPEND copies ${copy})
endforeach()

if(CMAKE_HOST_APPLE)
  # delocate gathers a wheel's libraries. It needs only to find those of the tools.
  foreach(tool copy IN ZIP_LISTS tools copies)
    cmake_path(GET tool PARENT_PATH home)
    run(install_name_tool -add_rpath "${home}/../lib" "${folder}/${copy}")
    run(codesign --force --sign - "${folder}/${copy}")
  endforeach()
  return()
endif()

if(CMAKE_HOST_WIN32)
  # Windows looks for a program's libraries beside it.
  list(TRANSFORM library_folders APPEND /bin)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${command}" RESOLVED_DEPENDENCIES_VAR libraries
       DIRECTORIES "${llvm_bindir}" ${library_folders} CONFLICTING_DEPENDENCIES_PREFIX twice
       PRE_EXCLUDE_REGEXES "^(api|ext)-ms-" POST_EXCLUDE_REGEXES "[Ss]ystem32")
  file(INSTALL ${libraries} DESTINATION "${CMAKE_INSTALL_PREFIX}/bin")
  return()
endif()

find_program(patchelf patchelf NO_CACHE)
if(NOT patchelf)
  message(FATAL_ERROR "Bundling needs patchelf. On Debian: apt-get install patchelf")
endif()
set(built "")
foreach(file IN LISTS our_libraries)
  if(EXISTS "${file}")
    list(APPEND built "${file}")
  endif()
endforeach()
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${command}" ${tools} MODULES ${built}
     RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")

# A process has one library of each name, and Python's other modules may want a later libxml2 or
# libgomp than ours. So those that we do not link to ourselves get names of their own.
set(linked "")
foreach(file IN LISTS command built)
  run(${patchelf} --print-needed "${file}")
  string(REPLACE "\n" ";" needed "${output}")
  list(APPEND linked ${needed})
endforeach()
set(renamings "")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  set(copy ${name})
  if(NOT name IN_LIST linked)
    string(REGEX REPLACE "^lib" "libburnish-" copy ${name})
    list(APPEND renamings --replace-needed ${name} ${copy})
  endif()
  copy_as("${library}" ${copy})
  if(NOT copy STREQUAL name)
    run(${patchelf} --set-soname ${copy} "${folder}/${copy}")
  endif()
  list(APPEND copies ${copy})
endforeach()

foreach(copy IN LISTS copies)
  run(${patchelf} --set-rpath "$ORIGIN" "${folder}/${copy}")
  if(renamings)
    run(${patchelf} ${renamings} "${folder}/${copy}")
  endif()
endforeach()
