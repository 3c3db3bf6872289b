# Finds what the switched-on parts need. Only the inspector turns itself off when its library is missing.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/find.cmake)

# Scenes convert UTF-16 with iconv, which other systems have in their C library. Windows has its own functions.
set(iconv_library "")
if(APPLE OR CYGWIN OR CMAKE_SYSTEM_NAME STREQUAL OpenBSD)
  set(iconv_library -liconv)
endif()

tide_lua_version_in("${LUA_INCLUDE_DIR}" given_lua_version)
if(NOT TIDE_LUA_VERSION AND given_lua_version)
  set(TIDE_LUA_VERSION ${given_lua_version})
elseif(NOT TIDE_LUA_VERSION)
  set(TIDE_LUA_VERSION 5.4)
endif()

if(TIDE_LUA)
  if(NOT TIDE_LUA_VERSION MATCHES "^5\\.[45]$")
    message(FATAL_ERROR "Tide's scripts need Lua 5.4 or 5.5, not ${TIDE_LUA_VERSION}.")
  elseif(given_lua_version AND NOT given_lua_version STREQUAL TIDE_LUA_VERSION AND NOT TIDE_LUA_TARGET)
    message(FATAL_ERROR "TIDE_LUA_VERSION is ${TIDE_LUA_VERSION}, but LUA_INCLUDE_DIR has Lua ${given_lua_version}: "
                        "${LUA_INCLUDE_DIR}. Give each version of Lua a build folder of its own.")
  endif()
  tide_find_lua(${TIDE_LUA_VERSION})
  if(NOT TARGET tide::lua_runtime)
    message(FATAL_ERROR "Tide's scripts need Lua ${TIDE_LUA_VERSION}. Install it (Debian: liblua${TIDE_LUA_VERSION}-dev), "
                        "add its prefix to CMAKE_PREFIX_PATH, pick another with TIDE_LUA_VERSION, name your own target "
                        "with TIDE_LUA_TARGET, or pass -DTIDE_LUA=OFF.")
  endif()
endif()

if(TIDE_INSPECTOR AND TIDE_JSON)
  tide_find_library(microhttpd microhttpd.h)
endif()
if(TIDE_INSPECTOR AND TARGET tide::microhttpd AND MICROHTTPD_INCLUDE_DIR)
  # Callbacks return this enum since libmicrohttpd 0.9.71.
  file(STRINGS ${MICROHTTPD_INCLUDE_DIR}/microhttpd.h microhttpd_is_recent REGEX "^enum MHD_Result" LIMIT_COUNT 1)
  if(NOT microhttpd_is_recent)
    message(STATUS "Tide: building without the inspector, which needs libmicrohttpd 0.9.71 or later")
    set(TIDE_INSPECTOR OFF)
  endif()
endif()
if(TIDE_INSPECTOR AND NOT TARGET tide::microhttpd)
  message(STATUS "Tide: building without the inspector, which needs JSON and libmicrohttpd (Debian: libmicrohttpd-dev)")
  set(TIDE_INSPECTOR OFF)
endif()
