add_executable(sample_host main.c)
target_link_libraries(sample_host PRIVATE tide::lua)
target_compile_definitions(sample_host PRIVATE SAMPLE_SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/game.lua")
