wavetank_tests(binary wavetank_binary ZLIB::ZLIB zstd::libzstd_shared)
