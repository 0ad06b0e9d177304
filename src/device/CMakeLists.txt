wavetank_layer(device PUBLIC wavetank_base PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
