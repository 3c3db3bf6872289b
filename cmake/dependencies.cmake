# Finds what the switched-on parts need. Only the inspector turns itself off when its library is missing.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/find.cmake)

# Scenes convert UTF-16 with iconv, which other systems have in their C library. Windows has its own functions.
set(iconv_library "")
if(APPLE OR CYGWIN OR CMAKE_SYSTEM_NAME STREQUAL OpenBSD)
  set(iconv_library -liconv)
endif()

if(TIDE_LUA)
  tide_find_lua()
  if(NOT TARGET tide::lua_runtime)
    message(FATAL_ERROR "Tide's scripts need Lua 5.4. Install it (Debian: liblua5.4-dev), name your own target with "
                        "TIDE_LUA_TARGET, or pass -DTIDE_LUA=OFF.")
  endif()
endif()

if(TIDE_INSPECTOR AND TIDE_JSON)
  tide_find_library(microhttpd microhttpd.h)
endif()
if(TIDE_INSPECTOR AND NOT TARGET tide::microhttpd)
  message(STATUS "Tide: building without the inspector, which needs JSON and libmicrohttpd (Debian: libmicrohttpd-dev)")
  set(TIDE_INSPECTOR OFF)
endif()
