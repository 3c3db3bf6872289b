# The libraries, the Lua module and the `tide` command. docs/installing.md describes the options and targets.
cmake_minimum_required(VERSION 3.21)

file(STRINGS src/include/tide/base.h tide_version REGEX "^#define TIDE_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" tide_version "${tide_version}")
project(tide VERSION ${tide_version} LANGUAGES C
        DESCRIPTION "An entity-component-system in C11, scripted in Lua")

option(TIDE_JSON "JSON scenes and prefabs" ON)
option(TIDE_LUA "The Lua binding (needs Lua 5.4 or 5.5)" ON)
option(TIDE_INSPECTOR "The inspector, where libmicrohttpd is found" ON)
option(TIDE_MODULE "The module for stock Lua, ecs.so" ${PROJECT_IS_TOP_LEVEL})
option(TIDE_CLI "The tide command" ${PROJECT_IS_TOP_LEVEL})
option(TIDE_SAMPLES "The samples" ${PROJECT_IS_TOP_LEVEL})
option(TIDE_TESTS "The tests, where Criterion is found" ${PROJECT_IS_TOP_LEVEL})
option(TIDE_INSTALL "Rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(TIDE_LTO "Optimise ecs.so as a whole, which compiles the sources a second time" ON)
option(TIDE_WEB_SIMD "With Emscripten, use the vector instructions of WebAssembly" ON)
option(TIDE_WERROR "Treat warnings as errors" OFF)
option(TIDE_FUZZ "The fuzzers (needs clang)" OFF)
option(TIDE_COVERAGE "Count the lines that run, for gcov" OFF)
set(TIDE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")
set(TIDE_LUA_VERSION "" CACHE STRING "5.4 or 5.5; by default that of LUA_INCLUDE_DIR, or else 5.4")
set(TIDE_LUA_TARGET "" CACHE STRING "The host's own Lua target, in place of the system's Lua")

if(EMSCRIPTEN)
  set(TIDE_MODULE OFF) # a host links tide::lua, and preloads luaopen_ecs
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel" FORCE)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/targets.cmake)

if(TIDE_INSTALL)
  include(cmake/install.cmake)
endif()

if(TIDE_TESTS)
  enable_testing()
endif()

if(TIDE_SAMPLES AND TIDE_LUA)
  file(GLOB tide_samples CONFIGURE_DEPENDS samples/*/CMakeLists.txt)
  foreach(sample IN LISTS tide_samples)
    get_filename_component(sample ${sample} DIRECTORY)
    add_subdirectory(${sample})
  endforeach()
endif()

if(TIDE_TESTS)
  add_subdirectory(tests)
endif()
