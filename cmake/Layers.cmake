# LLVM is linked statically. Loading the shared library would cost each program that runs on us 45 MB, for the little of
# it that we use. HIP brings an older LLVM into the same process, so the runtime library must export none of ours.
llvm_map_components_to_libnames(llvm_libraries AMDGPUDesc AMDGPUDisassembler AMDGPUInfo BinaryFormat DebugInfoDWARF
                                Demangle MCDisassembler Object Support TargetParser)
add_library(wavetank_llvm INTERFACE)
target_include_directories(wavetank_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(wavetank_llvm INTERFACE ${llvm_libraries})

# Parsing the standard library is half of what a file costs the compiler, and clang-tidy too. The rest are more headers.
function(wavetank_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <atomic> <chrono> <filesystem> <functional> <map> <memory> <mutex>
                            <optional> <span> <sstream> <string> <unordered_map> <vector> <fmt/format.h> ${ARGN})
  # Upgrading a package gives its unchanged headers a date that is new to the compiler, but too old to cause a rebuild.
  target_compile_options(${target} PRIVATE -fpch-validate-input-files-content)
endfunction()

# Makes the library wavetank_<name> from every source under the current folder.
function(wavetank_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(wavetank_${name} STATIC ${sources})
  target_include_directories(wavetank_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(wavetank_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  wavetank_precompile(wavetank_${name})
endfunction()
