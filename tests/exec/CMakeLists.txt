wavetank_tests(exec wavetank_exec wavetank_binary)
# Most of each file's build time would go on parsing these.
target_precompile_headers(exec_tests PRIVATE <gmock/gmock.h> <fmt/format.h>)
