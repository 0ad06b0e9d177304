find_package(ZLIB REQUIRED)
find_package(zstd CONFIG REQUIRED)

wavetank_layer(binary PUBLIC wavetank_base wavetank_device PRIVATE wavetank_llvm ZLIB::ZLIB zstd::libzstd_shared)
