# Compiles the public headers, and misuses of their macros, as strict C11 and C++17 with each compiler at hand.
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/include/tide/*.h
     ${PROJECT_SOURCE_DIR}/bindings/*/include/tide/*.h)
set(flags -Wall -Wextra -Werror -pedantic-errors -fsyntax-only -I${PROJECT_SOURCE_DIR}/src/include)

# Each header stands first in a file of its own, so it must include what it needs.
set(alone "")
foreach(header IN LISTS headers)
  get_filename_component(name ${header} NAME_WE)
  file(CONFIGURE OUTPUT ${name}.c CONTENT "#include \"${header}\"\n")
  list(APPEND alone ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endforeach()

# Pairs of a case of misuse.c and the message it must give.
set(const "error: [^\n]*(read-only|const-qualified)")
set(unlisted "error: [^\n]*is not in the typelist")
set(mistyped "error: .*value_must_have_the_named_type")
set(misuses
    write_to_read "${const}" write_to_optional_read "${const}" write_to_get "${const}"
    unlisted_get "${unlisted}" unlisted_set "${unlisted}" unlisted_mask "${unlisted}"
    wrong_value "${mistyped}" first_field_as_value "${mistyped}" wrong_resource "${mistyped}" wrong_event "${mistyped}"
    unreflected_field "error: [^\n]*_of_Unreflected" pointer_field "error: [^\n]*cannot be reflected"
    wrong_field_type "error: [^\n]*x is not of type double" undeducible_field "error: [^\n]*centre is not of a built-in"
    unknown_attribute "error: .*colour"
    array_field "error: [^\n]*TIDE_ARRAY" reflected_array_field "error: [^\n]*TIDE_ARRAY"
    first_field_as_default "error: [^\n]*(invalid initializer|incompatible type|conversion from)"
    aligned_type "error: [^\n]*align_is_for_fields" flag_with_value "error: [^\n]*value_is_for_members"
    unknown_term "error: [^\n]*TIDE_TERM_has" unnamed_column "error: .*READ_TAKES_A_TYPE_AND_A_NAME")

foreach(compiler gcc clang g++ clang++)
  string(REPLACE "+" "x" name ${compiler})
  find_program(TIDE_COMPILER_${name} ${compiler})
  if(NOT TIDE_COMPILER_${name})
    continue()
  elseif(name STREQUAL compiler)
    set(compile ${TIDE_COMPILER_${name}} -std=c11 ${flags})
  else()
    set(compile ${TIDE_COMPILER_${name}} -x c++ -std=c++17 ${flags})
  endif()

  add_test(NAME macros/${name}/headers COMMAND ${compile} ${alone})
  add_test(NAME macros/${name}/strict COMMAND ${compile} strict.c misuse.c WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(left ${misuses})
  while(left)
    list(POP_FRONT left misuse message)
    add_test(NAME macros/${name}/${misuse} COMMAND ${compile} -DMISUSE_${misuse} ${CMAKE_CURRENT_SOURCE_DIR}/misuse.c)
    set_tests_properties(macros/${name}/${misuse} PROPERTIES PASS_REGULAR_EXPRESSION "${message}" ENVIRONMENT LC_ALL=C)
  endwhile()
endforeach()

# tests/c/typed runs what the macros make, and loads this plugin, which takes Tide's functions from its host.
if(TARGET test_typed)
  add_library(plugin MODULE plugin.c)
  target_include_directories(plugin PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
  if(APPLE)
    target_link_options(plugin PRIVATE LINKER:-undefined,dynamic_lookup)
  endif()
  add_dependencies(test_typed plugin)
  set_target_properties(test_typed PROPERTIES ENABLE_EXPORTS ON)
  target_include_directories(test_typed PRIVATE .)
  target_compile_definitions(test_typed PRIVATE PLUGIN_PATH="$<TARGET_FILE:plugin>")
endif()
