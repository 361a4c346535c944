file(GLOB sources CONFIGURE_DEPENDS *.cpp)
burnish_program(burnish ${sources})
target_link_libraries(burnish PRIVATE burnish_driver burnish_runner)
