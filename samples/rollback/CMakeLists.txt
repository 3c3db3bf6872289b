add_executable(sample_rollback main.c)
target_link_libraries(sample_rollback PRIVATE tide::core)

if(TIDE_TESTS)
  add_test(NAME samples/rollback COMMAND sample_rollback)
endif()
