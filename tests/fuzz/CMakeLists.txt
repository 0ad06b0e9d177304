set(seeds ${PROJECT_BINARY_DIR}/seeds)
file(GLOB_RECURSE seed_sources CONFIGURE_DEPENDS seeds/*)
add_custom_command(
  OUTPUT ${seeds}/arrays/fields.npy
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-seeds ${seeds}
  DEPENDS make-seeds frame.s ${seed_sources} VERBATIM)
add_custom_target(fuzz_seeds DEPENDS ${seeds}/arrays/fields.npy)

if(NOT WAVETANK_FUZZ)
  wavetank_tests(fuzz wavetank_launch)
  target_sources(fuzz_tests PRIVATE ../../src/cli/suppressions.cpp)
  target_compile_definitions(fuzz_tests PRIVATE WAVETANK_SEEDS="${seeds}")
  add_dependencies(fuzz_tests fuzz_seeds wavetank_jit_backend)
  # Only so that it keeps compiling.
  add_library(fuzzer OBJECT main/main.cpp)
  target_link_libraries(fuzzer PRIVATE wavetank_base)
  return()
endif()

add_executable(fuzzer main/main.cpp binaries.cpp data_files.cpp execution.cpp mutator.cpp program.cpp
                      ../../src/cli/suppressions.cpp)
target_compile_definitions(fuzzer PRIVATE WAVETANK_SEEDS="${seeds}")
target_link_libraries(fuzzer PRIVATE wavetank_launch)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
# The targets' own code is of no interest, and their loops over memory would take most of the time.
set_source_files_properties(execution.cpp mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
add_dependencies(fuzzer fuzz_seeds wavetank_jit_backend)

# To save build time: no fuzzer runs a checker, and vector loops need not be vectorised.
target_compile_options(wavetank_check PRIVATE -O0 -g0 -fno-sanitize=all)
get_target_property(options wavetank_exec_avx2 COMPILE_OPTIONS)
list(FILTER options EXCLUDE REGEX inline-threshold)
set_target_properties(wavetank_exec_avx2 PROPERTIES COMPILE_OPTIONS "${options}")
# Most of the back end is LLVM, which has no sanitizers.
target_compile_options(wavetank_jit_backend PRIVATE -g0 -fno-sanitize=all)
target_link_options(wavetank_jit_backend PRIVATE LINKER:-z,undefs)
target_compile_options(lane_functions PRIVATE -g0 -fno-sanitize=all)
