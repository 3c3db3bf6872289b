# A plain program, since Criterion runs neither under ThreadSanitizer nor on the other platforms.
file(GLOB sources CONFIGURE_DEPENDS *.c)
if(sources)
  add_executable(golden ${sources})
  target_link_libraries(golden PRIVATE tide::core)
  add_test(NAME golden COMMAND golden)
endif()
