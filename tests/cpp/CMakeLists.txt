# tide/tide.hpp. C++ compiles slowly, so all that runs is one file, and so is all that must not compile.
foreach(compiler g++ clang++)
  string(REPLACE "+" "x" name ${compiler})
  find_program(TIDE_COMPILER_${name} ${compiler})
  if(TIDE_COMPILER_${name} AND TIDE_LUA_PROGRAM AND NOT TIDE_SANITIZE)
    add_test(NAME cpp/misuse/${name}
             COMMAND ${TIDE_LUA_PROGRAM} misuse.lua ${TIDE_COMPILER_${name}} ${PROJECT_SOURCE_DIR}/src/include
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endif()
endforeach()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER OR NOT TARGET tide::criterion OR NOT TARGET tide::lua)
  message(STATUS "Tide: building without the C++ tests, which need a C++ compiler, Criterion and Lua")
  return()
endif()
enable_language(CXX)

add_executable(test_cpp classes.cpp)
tide_link_all(test_cpp)
target_link_libraries(test_cpp PRIVATE tide::criterion)
target_compile_options(test_cpp PRIVATE -O0)
add_test(NAME cpp/classes COMMAND test_cpp --jobs 1)
set_tests_properties(cpp/classes PROPERTIES ENVIRONMENT "${TIDE_TEST_ENVIRONMENT}")
