include(${PROJECT_SOURCE_DIR}/cmake/Hip.cmake)
wavetank_hip_program(mistakes SOURCES mistakes.hip OPTIMIZE 2 OPTIONS -g --hipcc-func-supp)
wavetank_hip_program(mistakes_without_lines SOURCES mistakes.hip OPTIMIZE 2)

wavetank_tests(run nlohmann_json::nlohmann_json)
add_dependencies(run_tests wavetank mistakes mistakes_without_lines)
target_compile_definitions(run_tests PRIVATE
  MISTAKES="$<TARGET_FILE:mistakes>"
  MISTAKES_WITHOUT_LINES="$<TARGET_FILE:mistakes_without_lines>"
  MISTAKES_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/mistakes.hip")
