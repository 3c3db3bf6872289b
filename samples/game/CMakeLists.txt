# Undertow, a small game on SDL2. It reads its scripts and prefabs from this folder, so that edits are reloaded.
find_package(SDL2 QUIET)
if(NOT TARGET SDL2::SDL2 OR NOT TARGET tide::json)
  message(STATUS "Tide: building without the sample game, which needs JSON and SDL2 (Debian: libsdl2-dev)")
  return()
endif()

add_executable(undertow canvas.c collide.c font.c main.c options.c view.c window.c)
target_link_libraries(undertow PRIVATE tide::lua SDL2::SDL2 $<TARGET_NAME_IF_EXISTS:tide::inspector>)
target_compile_definitions(undertow PRIVATE GAME_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/scripts/game.lua")
