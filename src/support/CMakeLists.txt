find_package(LibArchive REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

burnish_layer(support)
target_link_libraries(burnish_support
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE LibArchive::LibArchive ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
