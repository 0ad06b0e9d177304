# Builds the HIP programs that the examples, benchmarks and tests run. The product itself needs none of this.
#
# CMake's own HIP language allows one compiler for a whole build tree, and wants a ROCm layout that Debian lacks. So
# each .hip file becomes an object through a custom command, and an ordinary executable target links the objects.
include_guard(GLOBAL)

find_program(WAVETANK_HIPCC hipcc REQUIRED)
find_library(WAVETANK_HIP_RUNTIME amdhip64 REQUIRED)

# Debian's HIP is 5.2, which knows no processor after gfx90a and gfx1035. The scripts install HIP 6.3 here.
set(WAVETANK_HIP6 ${PROJECT_BINARY_DIR}/hip-6.3 CACHE INTERNAL "")
if(NOT EXISTS ${WAVETANK_HIP6}/lib/libamdhip64.so.6)
  set(WAVETANK_HIP6 NOTFOUND CACHE INTERNAL "")
endif()

function(wavetank_compile_hip source output)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "COMMAND;DEPENDS")
  cmake_path(GET output FILENAME name)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${ARG_COMMAND} -MD -MF ${output}.d -x hip -c ${source} -o ${output}
    DEPENDS ${source} ${ARG_DEPENDS}
    DEPFILE ${output}.d
    COMMENT "Building HIP object ${name}"
    VERBATIM)
endfunction()

# Takes the compiler's own steps for several targets, so that they run side by side and a new target rebuilds no other.
function(wavetank_compile_hip_in_steps source object)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "" "TARGETS;COMMAND")
  find_program(WAVETANK_BUNDLER clang-offload-bundler-22 REQUIRED)
  cmake_path(REMOVE_EXTENSION object LAST_ONLY OUTPUT_VARIABLE stem)
  cmake_path(GET stem FILENAME unit)
  # Both sides put the ID in the names of what has no linkage, and each gets the other's options too.
  set(command ${ARG_COMMAND} -cuid=${unit} -Wno-unused-command-line-argument)
  set(ids host-x86_64-unknown-linux-gnu)
  set(images)
  foreach(target IN LISTS ARG_TARGETS)
    string(MAKE_C_IDENTIFIER ${target} suffix)
    # Clang 22 ignores -MD when it compiles for the device alone.
    set(headers -Xclang -dependency-file -Xclang ${stem}.${suffix}.d -Xclang -MT -Xclang ${stem}.${suffix})
    wavetank_compile_hip(${source} ${stem}.${suffix}
                         COMMAND ${command} --offload-arch=${target} --cuda-device-only --no-gpu-bundle-output ${headers})
    string(APPEND ids ,hipv4-amdgcn-amd-amdhsa--${target})
    list(APPEND images ${stem}.${suffix})
  endforeach()
  list(TRANSFORM images PREPEND --input= OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${stem}.hipfb
    COMMAND ${WAVETANK_BUNDLER} --type=o --bundle-align=4096 --targets=${ids} --input=/dev/null ${inputs} --output=${stem}.hipfb
    DEPENDS ${images}
    VERBATIM)
  list(GET ARG_TARGETS 0 first)
  wavetank_compile_hip(${source} ${object} DEPENDS ${stem}.hipfb
                       COMMAND ${command} --offload-arch=${first} --cuda-host-only
                               -Xclang -fcuda-include-gpubinary -Xclang ${stem}.hipfb)
endfunction()

# wavetank_hip_program(<name> SOURCES <file>...
#                      [TARGET <target ID>...]     gfx90a by default
#                      [HIP6]                      built by clang 22 for HIP 6.3; only if(WAVETANK_HIP6)
#                      [OPTIMIZE <level>]          what follows -O; 3 by default
#                      [COMPILER <command>...]     Debian's hipcc by default
#                      [OPTIONS <flag>...]         for the .hip files, which are C++17: as C++20, std::map crashes hipcc
#                      [LIBRARIES <library>...]
#                      [EXCLUDE_FROM_ALL])
#
# Makes the executable target <name> in the current build folder. Sources that do not end in .hip are plain C++, built
# by the project's compiler; they may call the HIP API through <hip/hip_runtime_api.h>.
function(wavetank_hip_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "EXCLUDE_FROM_ALL;HIP6" "OPTIMIZE" "SOURCES;TARGET;COMPILER;OPTIONS;LIBRARIES")
  if(NOT DEFINED ARG_TARGET)
    set(ARG_TARGET gfx90a)
  endif()
  if(NOT DEFINED ARG_OPTIMIZE)
    set(ARG_OPTIMIZE 3)
  endif()
  set(compiler ${WAVETANK_HIPCC})
  set(runtime ${WAVETANK_HIP_RUNTIME})
  if(ARG_HIP6)
    # That package has no headers, so Debian's serve. HIP 6.3 keeps the binary interface that they describe.
    set(compiler ${CMAKE_CXX_COMPILER} --rocm-path=/usr --rocm-device-lib-path=${WAVETANK_HIP6}/lib/amdgcn/bitcode
                 -include ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/hip_on_clang22.h
                 -Wno-deprecated-declarations)  # libstdc++ 12's std::stable_sort calls what it deprecates itself.
    set(runtime ${WAVETANK_HIP6}/lib/libamdhip64.so ${WAVETANK_HIP6}/lib/libhiprtc.so)
  endif()
  if(DEFINED ARG_COMPILER)
    set(compiler ${ARG_COMPILER})
  endif()
  set(warnings -Wall -Wextra)
  if(CMAKE_COMPILE_WARNING_AS_ERROR)
    list(APPEND warnings -Werror)
  endif()

  add_executable(${name})
  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    if(NOT source MATCHES "\\.hip$")
      target_sources(${name} PRIVATE ${source})
      continue()
    endif()
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.${stem}.o)
    set(command ${compiler} -std=c++17 -O${ARG_OPTIMIZE} -fPIC ${warnings} ${ARG_OPTIONS})
    list(LENGTH ARG_TARGET count)
    if(count EQUAL 1)
      wavetank_compile_hip(${source} ${object} COMMAND ${command} --offload-arch=${ARG_TARGET})
    else()
      wavetank_compile_hip_in_steps(${source} ${object} TARGETS ${ARG_TARGET} COMMAND ${command})
    endif()
    target_sources(${name} PRIVATE ${object})
  endforeach()

  target_compile_definitions(${name} PRIVATE __HIP_PLATFORM_AMD__)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} ${runtime} Threads::Threads)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           EXCLUDE_FROM_ALL ${ARG_EXCLUDE_FROM_ALL})
endfunction()
