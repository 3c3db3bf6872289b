# The sample game, played with no window.
if(TARGET undertow AND TIDE_LUA_COMMAND)
  add_test(NAME game COMMAND ${TIDE_LUA_COMMAND} ${CMAKE_CURRENT_SOURCE_DIR}/game_test.lua)
  set_tests_properties(game PROPERTIES TIMEOUT 900 ENVIRONMENT
                       "UNDERTOW=$<TARGET_FILE:undertow>;UNDERTOW_SOURCE=${PROJECT_SOURCE_DIR}/samples/game")
endif()
