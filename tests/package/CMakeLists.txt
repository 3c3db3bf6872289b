# The rest of this folder is run by ./check, which also builds this program for other platforms.
add_executable(travel ports/travel.c)
target_include_directories(travel PRIVATE ../macros)
target_link_libraries(travel PRIVATE tide::core)
