# Compiler flags for this folder and those below it. A project that includes Tide keeps its own.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)

if(NOT MSVC)
  # A fused multiply-add rounds differently, which would break both replays and a kernel's match with Lua.
  add_compile_options(-Wall -Wextra -Wpedantic -ffp-contract=off -fno-math-errno)
  if(TIDE_WERROR)
    add_compile_options(-Werror)
  endif()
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
