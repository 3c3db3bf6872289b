# Every suite, through CTest. docs/contributing.md says where a new test goes.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_definitions(TIDE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data" TIDE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Criterion reports a leak only if the sanitizer aborts. Tests of absurd sizes expect NULL from malloc.
set(TIDE_TEST_ENVIRONMENT ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1)

# TIDE_LUA_COMMAND is build/tests/lua-env: a stock interpreter that finds this build's module and the tests' helpers.
string(REPLACE . "" digits ${TIDE_LUA_VERSION})
find_program(TIDE_LUA_PROGRAM NAMES lua${TIDE_LUA_VERSION} lua${digits} lua HINTS ${LUA_INCLUDE_DIR}/../bin)
if(EMSCRIPTEN AND TIDE_LUA)
  set(TIDE_LUA_PROGRAM ${CMAKE_CURRENT_BINARY_DIR}/interpreter.js)
endif()
if(TIDE_LUA_PROGRAM AND (TARGET ecs OR (EMSCRIPTEN AND TIDE_LUA)))
  set(exports ${TIDE_TEST_ENVIRONMENT})
  if(TIDE_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # The interpreter was not built with the sanitizer, whose runtime must be loaded first.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND exports LD_PRELOAD=${runtime})
  endif()
  list(APPEND exports ${CMAKE_CROSSCOMPILING_EMULATOR})
  list(JOIN exports " " exports)
  set(TIDE_LUA_COMMAND ${CMAKE_CURRENT_BINARY_DIR}/lua-env)
  configure_file(lua-env.in ${TIDE_LUA_COMMAND} @ONLY)
endif()

# Links a test program to as much of Tide as is being built, the inspector aside.
function(tide_link_all target)
  target_link_libraries(${target} PRIVATE tide::core $<TARGET_NAME_IF_EXISTS:tide::json>
                        $<TARGET_NAME_IF_EXISTS:tide::lua> Threads::Threads)
endfunction()

# The C suite is first, since the tests of the macros add to it.
add_subdirectory(c)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_ITEM suites c)
foreach(suite IN LISTS suites)
  add_subdirectory(${suite})
endforeach()
