burnish_headers(xxhash xxhash.h)
burnish_headers(stb stb_image.h stb)

burnish_layer(support)
target_link_libraries(burnish_support
  PUBLIC burnish_fmt Threads::Threads
  PRIVATE headers::xxhash headers::stb ${CMAKE_DL_LIBS})
