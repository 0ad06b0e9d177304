file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wavetank ${sources})
target_link_libraries(wavetank PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(wavetank PRIVATE wavetank_binary)
