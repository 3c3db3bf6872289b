# Compiler flags for this folder and those below it. A project that includes Tide keeps its own.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

# What Tide's headers and exact results need, which every target that links Tide gets too. A fused multiply-add rounds
# differently, which would break both replays and a kernel's match with Lua.
if(MSVC)
  set(tide_exported_flags
      "$<$<COMPILE_LANG_AND_ID:C,MSVC>:/Zc:preprocessor;/fp:precise>"
      "$<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/Zc:preprocessor;/fp:precise>"
      "$<$<COMPILE_LANG_AND_ID:C,Clang>:SHELL:-Xclang -ffp-contract=off>"
      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -ffp-contract=off>")
  add_compile_options(/utf-8)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  set(tide_exported_flags "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>")
  add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off -fno-math-errno)
  if(TIDE_WERROR)
    add_compile_options(-Werror)
  endif()
endif()

if(EMSCRIPTEN)
  if(TIDE_WEB_SIMD)
    add_compile_options(-msimd128)
  endif()
  # The command and the tests are for node, with its files. Lua's and Tide's limits on nesting assume a desktop's stack.
  add_link_options(-sENVIRONMENT=node -sNODERAWFS -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -sTOTAL_STACK=5MB
                   -sWASM_ASYNC_COMPILATION=0 --pre-js=${CMAKE_CURRENT_LIST_DIR}/node.js)
endif()

if(TIDE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
  if(NOT TIDE_SANITIZE)
    set(TIDE_SANITIZE address,undefined)
  endif()
endif()

if(TIDE_SANITIZE)
  # Instrumented code takes several times as long to compile at -O3, and runs no faster.
  add_compile_options(-fsanitize=${TIDE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1 -UNDEBUG)
  add_link_options(-fsanitize=${TIDE_SANITIZE})
  set(TIDE_LTO OFF)
endif()

if(TIDE_COVERAGE)
  add_compile_options(--coverage -O0)
  add_link_options(--coverage)
  set(TIDE_LTO OFF)
endif()
