wavetank_tests(hsa wavetank_hsa)
target_compile_definitions(hsa_tests PRIVATE WAVETANK_HSA_LIBRARY="$<TARGET_SONAME_FILE:wavetank_hsa>")
