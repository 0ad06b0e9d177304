wavetank_tests(cli nlohmann_json::nlohmann_json)
add_dependencies(cli_tests wavetank)
add_subdirectory(run)

find_library(WAVETANK_ROCRAND rocrand REQUIRED)
set_source_files_properties(isa_test.cpp PROPERTIES COMPILE_DEFINITIONS ROCRAND_LIBRARY="${WAVETANK_ROCRAND}")
