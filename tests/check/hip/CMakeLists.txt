include(${PROJECT_SOURCE_DIR}/cmake/Hip.cmake)
set(program SOURCES host_mistakes.hip OPTIMIZE 2 OPTIONS -g -I${PROJECT_SOURCE_DIR}/include)
wavetank_hip_program(host_mistakes ${program})
if(WAVETANK_HIP6)
  wavetank_hip_program(host_mistakes_hip6 HIP6 TARGET gfx1100 ${program})
endif()

wavetank_tests(check_hip nlohmann_json::nlohmann_json)
add_dependencies(check_hip_tests wavetank host_mistakes)
target_compile_definitions(check_hip_tests PRIVATE
  WAVETANK_INCLUDE="${PROJECT_SOURCE_DIR}/include"
  HOST_MISTAKES="$<TARGET_FILE:host_mistakes>"
  HOST_MISTAKES_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/host_mistakes.hip")
if(WAVETANK_HIP6)
  add_dependencies(check_hip_tests host_mistakes_hip6)
  target_compile_definitions(check_hip_tests PRIVATE HOST_MISTAKES_HIP6="$<TARGET_FILE:host_mistakes_hip6>")
endif()
