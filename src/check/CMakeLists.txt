wavetank_layer(check PUBLIC wavetank_exec PRIVATE wavetank_binary ${CMAKE_DL_LIBS})
target_compile_options(wavetank_check PRIVATE -fno-strict-aliasing)
