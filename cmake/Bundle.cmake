# `cmake --install build --component bundle` adds lib/burnish to an installation: LLVM, lld, XGBoost
# and all that they need beyond the C and C++ libraries. The folder then runs wherever it is put.

# burnish_finds_bundle(TARGET FOLDER): once installed in FOLDER, TARGET prefers bundled libraries.
function(burnish_finds_bundle target folder)
  file(RELATIVE_PATH path /prefix/${folder} /prefix/lib/burnish)
  set(origin "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
  set_target_properties(${target} PROPERTIES INSTALL_RPATH ${origin}/${path})
endfunction()

burnish_finds_bundle(burnish bin)
burnish_finds_bundle(burnish-runtime bin)
burnish_finds_bundle(burnish_compiler ${CMAKE_INSTALL_LIBDIR})

# In a wheel, the prefix is the package's own folder.
if(TARGET burnish_python)
  set(python_module $<TARGET_FILE:burnish_python>)
  burnish_finds_bundle(burnish_python .)
  install(TARGETS burnish_python LIBRARY DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endif()

get_directory_property(llvm_bindir DIRECTORY src/codegen DEFINITION llvm_bindir)
install(CODE "
  set(command [[$<TARGET_FILE:burnish>]])
  set(our_libraries [[$<TARGET_FILE:burnish_compiler>]] [[${python_module}]])
  set(llvm_bindir [[${llvm_bindir}]])
  set(library_folders [[${CMAKE_PREFIX_PATH}]])
  include([[${CMAKE_CURRENT_LIST_DIR}/InstallBundle.cmake]])"
  COMPONENT bundle EXCLUDE_FROM_ALL)
