wavetank_tests(hsa wavetank_hsa)
target_compile_definitions(hsa_tests PRIVATE WAVETANK_HSA_LIBRARY="$<TARGET_SONAME_FILE:wavetank_hsa>")

find_path(WAVETANK_DEVICE_LIBRARIES ockl.bc PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/amdgcn/bitcode REQUIRED)
set_source_files_properties(device_dispatch_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS DEVICE_LIBRARIES="${WAVETANK_DEVICE_LIBRARIES}")
