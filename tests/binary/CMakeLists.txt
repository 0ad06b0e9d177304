wavetank_tests(binary wavetank_binary ZLIB::ZLIB zstd::libzstd_shared)
set_source_files_properties(kernel_descriptor_test.cpp PROPERTIES COMPILE_DEFINITIONS WAVETANK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
