# Runs each *_test.lua in a stock interpreter, from the project's root.
if(NOT TIDE_LUA_COMMAND)
  message(STATUS "Tide: leaving out the Lua tests, which need ecs.so and an interpreter (Debian: lua5.4)")
  return()
endif()

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.lua)
if(NOT TIDE_JSON)
  list(FILTER scripts EXCLUDE REGEX "^scenes/")
endif()
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "_test\\.lua$" "" name lua/${script})
  add_test(NAME ${name} COMMAND ${TIDE_LUA_COMMAND} tests/lua/${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Blocks take most of these programs, so the general tier needs a run of its own.
foreach(suite aliasing differential features links meaning)
  add_test(NAME lua/compile/${suite}/general COMMAND ${TIDE_LUA_COMMAND} tests/lua/compile/${suite}_test.lua
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(lua/compile/${suite}/general PROPERTIES ENVIRONMENT TIDE_COMPILE=general)
endforeach()
