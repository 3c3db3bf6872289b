# A project that uses Tide: installed, or fetched from the git URL in FETCH. With OWN_LUA it brings its own Lua target,
# and with HOST_LANGUAGE=CXX it is written in C++.
cmake_minimum_required(VERSION 3.21)
set(HOST_LANGUAGE C CACHE STRING "C or CXX")
project(host LANGUAGES ${HOST_LANGUAGE})
set(CMAKE_CXX_STANDARD 17)
enable_testing()

if(OWN_LUA)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(own REQUIRED ${OWN_LUA})
  add_library(own_lua INTERFACE)
  target_include_directories(own_lua INTERFACE ${own_INCLUDE_DIRS})
  target_link_libraries(own_lua INTERFACE ${own_LINK_LIBRARIES})
  set(TIDE_LUA_TARGET own_lua)
endif()

if(FETCH)
  include(FetchContent)
  FetchContent_Declare(tide GIT_REPOSITORY ${FETCH} GIT_TAG ${FETCH_TAG})
  FetchContent_MakeAvailable(tide)
else()
  find_package(tide 1.0 REQUIRED COMPONENTS lua inspector)
endif()

add_executable(host main.c)
set_source_files_properties(main.c PROPERTIES LANGUAGE ${HOST_LANGUAGE})
target_link_libraries(host PRIVATE tide::lua tide::inspector)
