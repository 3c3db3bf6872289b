# Tumble, a C++ host with Chipmunk and glm. It reads its script from this folder, so that edits are reloaded.
find_package(SDL2 QUIET)
tide_find_library(chipmunk chipmunk/chipmunk.h)
find_path(GLM_INCLUDE_DIR glm/glm.hpp)
include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER OR NOT TARGET SDL2::SDL2 OR NOT TARGET tide::chipmunk OR NOT GLM_INCLUDE_DIR)
  message(STATUS "Tide: building without the physics sample, which needs C++, Chipmunk, glm and SDL2 "
                 "(Debian: g++ libchipmunk-dev libglm-dev libsdl2-dev)")
  return()
endif()
enable_language(CXX)

add_executable(tumble drill.cpp game.cpp main.cpp physics.cpp window.cpp)
target_include_directories(tumble SYSTEM PRIVATE ${GLM_INCLUDE_DIR})
target_link_libraries(tumble PRIVATE tide::lua tide::chipmunk SDL2::SDL2)
target_compile_definitions(tumble PRIVATE GAME_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/game.lua")

if(TIDE_TESTS)
  add_test(NAME physics COMMAND tumble --headless)
endif()
