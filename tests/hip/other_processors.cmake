# The same programs on the processors beyond gfx90a. Each runtime has one executable of each program, with code for all
# of its processors, and each test's name ends in the processor.
option(WAVETANK_EVERY_TARGET "Run the HIP programs on every processor that a HIP runtime accepts" OFF)

set(demo SOURCES ${PROJECT_SOURCE_DIR}/examples/ripple_tank.hip OPTIONS ${as_on_the_host})

function(add_tests_on_devices name program)
  foreach(device IN LISTS ARGN)
    # One test needs more than the 4 GiB of the usual gfx8 device.
    string(REGEX REPLACE "^gfx8.*" [[{"arch":"\0","memory_bytes":17179869184}]] described ${device})
    add_test(NAME hip.${name}.${device} COMMAND $<TARGET_FILE:wavetank> run --device ${described} -- $<TARGET_FILE:${program}>)
  endforeach()
endfunction()

# All programs run at -O3 on the processors O3, and at -O0 on O0. The SIBLINGS have all their instructions in
# common with one of those, and run the demo alone. BUILD has arguments for wavetank_hip_program.
function(test_runtime runtime)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "O3;O0;SIBLINGS;BUILD")
  foreach(level 0 3)
    if(NOT ARG_O${level})
      continue()
    endif()
    set(build TARGET ${ARG_O${level}} OPTIMIZE ${level} ${ARG_BUILD})
    wavetank_hip_program(${runtime}_together_O${level} SOURCES together.hip ${with_harness} ${build})
    add_tests_on_devices(together_O${level} ${runtime}_together_O${level} ${ARG_O${level}})
    wavetank_hip_program(${runtime}_talker_O${level} SOURCES talker.hip ${build})
    foreach(device IN LISTS ARG_O${level})
      talker_test(talker_O${level}.${device} ${runtime}_talker_O${level} ${device})
    endforeach()
  endforeach()
  wavetank_hip_program(${runtime}_flushed_O3 ${with_harness} ${flushed} TARGET ${ARG_O3} ${ARG_BUILD})
  add_tests_on_devices(flushed_O3 ${runtime}_flushed_O3 ${ARG_O3})
  wavetank_hip_program(${runtime}_demo ${demo} TARGET ${ARG_O3} ${ARG_SIBLINGS} ${ARG_BUILD})
  add_tests_on_devices(demo ${runtime}_demo ${ARG_O3} ${ARG_SIBLINGS})
endfunction()

set(in_debians_libraries gfx803 gfx900 gfx906 gfx908 gfx90a:xnack+ gfx1030)
add_tests_on_devices(rocrand hip_rocrand ${in_debians_libraries})
if(WAVETANK_ROCSPARSE AND WAVETANK_EVERY_TARGET)
  add_tests_on_devices(rocsparse hip_rocsparse ${in_debians_libraries})
endif()

if(WAVETANK_EVERY_TARGET)
  test_runtime(hip5 BUILD OPTIONS --hipcc-func-supp
    O3 gfx803 gfx810 gfx900 gfx904 gfx906 gfx908 gfx1010 gfx1011 gfx1013 gfx1030
    O0 gfx803 gfx1030
    SIBLINGS gfx801 gfx802 gfx805 gfx902 gfx90c gfx1012 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035)
  set(more O3 gfx1151 O0 gfx942 gfx1201 SIBLINGS gfx1036 gfx1101 gfx1102 gfx1103 gfx1150 gfx1200)
endif()
if(WAVETANK_HIP6)
  test_runtime(hip6 BUILD HIP6 O3 gfx942 gfx1100 gfx1201 ${more})
  add_test(NAME hip.demo.chosen_for_hip6 COMMAND ${run} $<TARGET_FILE:hip6_demo>)
  if(WAVETANK_EVERY_TARGET)
    # Only the older compiler knows it, and only the newer runtime.
    wavetank_hip_program(gfx940_demo ${demo} HIP6 COMPILER ${WAVETANK_HIPCC} TARGET gfx940)
    add_tests_on_devices(demo gfx940_demo gfx940)
  endif()
endif()
