add_executable(planted_launcher launcher/main.cpp ../hsa/session.cpp)
set_target_properties(planted_launcher PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(planted_launcher PRIVATE -O0 -gline-tables-only)
target_link_libraries(planted_launcher PRIVATE wavetank_hsa wavetank_test_support GTest::gmock)

wavetank_tests(check wavetank_check exec_test_support nlohmann_json::nlohmann_json)
add_dependencies(check_tests wavetank planted_launcher)
target_compile_definitions(check_tests PRIVATE
  PLANTED_LAUNCHER="$<TARGET_FILE:planted_launcher>"
  PLANTED_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

# These need HIP, so they have a program of their own.
add_subdirectory(hip)
