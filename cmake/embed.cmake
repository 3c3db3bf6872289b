# Compiles files into a library, so that a host ships no loose ones.
#
# tide_embed(<name> <folder> <files>...) makes the target tide_<name>, which writes generated/<name>.h:
#
#     static const struct <name>_file { const char *name; const char *data; size_t size; } <name>[] = {..., {0}};
#
# Each name is the file's path within <folder>, and a zero byte follows its data.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  add_custom_target(tide_embedded) # all of them, for tools that read the sources
  function(tide_embed name folder)
    set(header ${PROJECT_BINARY_DIR}/generated/${name}.h)
    add_custom_command(
      OUTPUT ${header}
      COMMAND ${CMAKE_COMMAND} -Dname=${name} -Dfolder=${folder} "-Dfiles=${ARGN}" -Dheader=${header}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    add_custom_target(tide_${name} DEPENDS ${header})
    add_dependencies(tide_embedded tide_${name})
  endfunction()
  return()
endif()

set(arrays "")
set(rows "")
set(index 0)
foreach(path IN LISTS files)
  file(RELATIVE_PATH relative ${folder} ${path})
  file(READ ${path} bytes HEX)
  string(REPEAT "." 32 line)
  string(REGEX REPLACE "(${line})" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char ${name}_${index}[] = {\n${bytes}0};\n")
  string(APPEND rows "    {\"${relative}\", (const char *)${name}_${index}, sizeof ${name}_${index} - 1},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${header}
     "// Written by cmake/embed.cmake.\n#include <stddef.h>\n${arrays}"
     "static const struct ${name}_file {\n    const char *name;\n    const char *data;\n    size_t size;\n"
     "} ${name}[] = {\n${rows}    {NULL, NULL, 0},\n};\n")
