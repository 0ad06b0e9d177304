set(WAVETANK_BENCH_TARGET gfx90a CACHE STRING "The processor that the benchmark's kernels are built for")

wavetank_hip_program(wavetank_bench EXCLUDE_FROM_ALL TARGET ${WAVETANK_BENCH_TARGET} OPTIONS -std=c++20
                     SOURCES device.hip host.cpp main.cpp problem.cpp LIBRARIES wavetank_base)

# The host gets every freedom that hipcc gives the device. The divergent kernel is known not to vectorise.
set_source_files_properties(host.cpp PROPERTIES COMPILE_OPTIONS
                            "-O3;-ffp-contract=fast-honor-pragmas;-fno-math-errno;-Wno-pass-failed")

add_subdirectory(decoder)
