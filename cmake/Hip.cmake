# Builds the HIP programs that the examples, benchmarks and tests run. The product itself needs none of this.
#
# CMake's own HIP language allows one compiler for a whole build tree, and wants a ROCm layout that Debian lacks. So
# each .hip file becomes an object through a custom command, and an ordinary executable target links the objects.
include_guard(GLOBAL)

find_program(WAVETANK_HIPCC hipcc REQUIRED)
find_library(WAVETANK_HIP_RUNTIME amdhip64 REQUIRED)

# wavetank_hip_program(<name> SOURCES <file>...
#                      [TARGET <target ID>]        gfx90a by default
#                      [OPTIMIZE <level>]          what follows -O; 3 by default
#                      [COMPILER <command>...]     Debian's hipcc by default
#                      [OPTIONS <flag>...]         for the .hip files, which are C++17: as C++20, std::map crashes hipcc
#                      [LIBRARIES <library>...]
#                      [EXCLUDE_FROM_ALL])
#
# Makes the executable target <name> in the current build folder. Sources that do not end in .hip are plain C++, built
# by the project's compiler; they may call the HIP API through <hip/hip_runtime_api.h>.
function(wavetank_hip_program name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "EXCLUDE_FROM_ALL" "TARGET;OPTIMIZE" "SOURCES;COMPILER;OPTIONS;LIBRARIES")
  if(NOT DEFINED ARG_TARGET)
    set(ARG_TARGET gfx90a)
  endif()
  if(NOT DEFINED ARG_OPTIMIZE)
    set(ARG_OPTIMIZE 3)
  endif()
  if(NOT DEFINED ARG_COMPILER)
    set(ARG_COMPILER ${WAVETANK_HIPCC})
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
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${ARG_COMPILER} --offload-arch=${ARG_TARGET} -std=c++17 -O${ARG_OPTIMIZE} -fPIC ${warnings} ${ARG_OPTIONS}
              -MD -MF ${object}.d -x hip -c ${source} -o ${object}
      DEPENDS ${source}
      DEPFILE ${object}.d
      COMMENT "Building HIP object ${name}.${stem}.o for ${ARG_TARGET}"
      VERBATIM)
    target_sources(${name} PRIVATE ${object})
  endforeach()

  target_compile_definitions(${name} PRIVATE __HIP_PLATFORM_AMD__)
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} ${WAVETANK_HIP_RUNTIME} Threads::Threads)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                                           EXCLUDE_FROM_ALL ${ARG_EXCLUDE_FROM_ALL})
endfunction()
