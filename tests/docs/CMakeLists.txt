# One test for each page of the manual, whose examples may use every part of Tide.
if(NOT TIDE_LUA_PROGRAM OR NOT TARGET ecs OR NOT TARGET tide OR NOT TARGET tide::inspector
   OR BUILD_SHARED_LIBS OR TIDE_SANITIZE OR TIDE_COVERAGE)
  return()
endif()

find_program(TIDE_CXX_PROGRAM NAMES c++ g++ clang++)
set(includes "$<TARGET_PROPERTY:tide::lua,INTERFACE_INCLUDE_DIRECTORIES>")
string(APPEND includes "$<SEMICOLON>$<TARGET_PROPERTY:tide::inspector,INTERFACE_INCLUDE_DIRECTORIES>")
set(flags "-Wall -Wextra -Werror '-I$<JOIN:${includes},' '-I>'")
set(libraries "-L'${PROJECT_BINARY_DIR}' -ltide_inspector -ltide_lua -ltide_json -ltide_core \
${LUA_LIBRARY} ${iconv_library} ${MICROHTTPD_LIBRARY} -lm -pthread")

file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  get_filename_component(name ${page} NAME_WE)
  add_test(NAME docs/${name}
           COMMAND ${TIDE_LUA_COMMAND} tests/docs/examples.lua ${page} ${CMAKE_CURRENT_BINARY_DIR}/${name}
                   "'${TIDE_LUA_COMMAND}'" "'$<TARGET_FILE:tide>'" "${CMAKE_C_COMPILER} -std=c11 ${flags}"
                   "${TIDE_CXX_PROGRAM} -std=c++17 ${flags}" "${libraries}"
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
