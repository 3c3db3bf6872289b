# A plain program, since Criterion runs neither under ThreadSanitizer nor on the other platforms.
add_executable(golden golden.c)
set_target_properties(golden PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(golden PRIVATE tide::core)
add_test(NAME golden COMMAND golden)

if(TIDE_LUA_COMMAND)
  foreach(avx2 0 1)
    add_test(NAME golden/flight/avx2=${avx2} COMMAND ${TIDE_LUA_COMMAND} ${CMAKE_CURRENT_SOURCE_DIR}/flight.lua)
    set_tests_properties(golden/flight/avx2=${avx2} PROPERTIES ENVIRONMENT TIDE_AVX2=${avx2}
                                                               WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endforeach()
endif()
