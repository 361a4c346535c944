burnish_layer(support)
target_link_libraries(burnish_support PUBLIC fmt::fmt Threads::Threads)
