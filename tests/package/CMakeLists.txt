# The rest of this folder is run by ./check, which also builds this program for other platforms.
add_executable(travel ports/travel.c)
target_include_directories(travel PRIVATE ../macros)
target_link_libraries(travel PRIVATE tide::core)

if(EMSCRIPTEN AND TIDE_LUA)
  add_executable(interpreter ports/interpreter.c)
  target_link_libraries(interpreter PRIVATE tide::lua)
endif()
