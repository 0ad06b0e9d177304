wavetank_layer(inspect PUBLIC wavetank_binary PRIVATE nlohmann_json::nlohmann_json)
