# A plain program, since Criterion runs neither under ThreadSanitizer nor on the other platforms.
add_executable(golden golden.c)
set_target_properties(golden PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(golden PRIVATE tide::core)
add_test(NAME golden COMMAND golden)
