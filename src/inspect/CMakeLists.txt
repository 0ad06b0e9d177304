wavetank_layer(inspect PUBLIC wavetank_binary PRIVATE nlohmann_json::nlohmann_json)
target_link_libraries(wavetank_inspect PUBLIC wavetank_isa wavetank_exec)

find_package(ZLIB REQUIRED)
target_link_libraries(wavetank_inspect PRIVATE ZLIB::ZLIB)
