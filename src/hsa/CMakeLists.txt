# The library has a folder of its own, which `wavetank run` puts on the program's library path. Anywhere else it would
# stand in for AMD's runtime in programs that did not ask for that.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wavetank_hsa SHARED ${sources})
set_target_properties(wavetank_hsa PROPERTIES
  OUTPUT_NAME hsa-runtime64
  SOVERSION 1
  CXX_VISIBILITY_PRESET default  # exports.map decides.
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wavetank
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(wavetank_hsa PRIVATE wavetank_runtime ${CMAKE_DL_LIBS})
# nodelete: libomptarget unloads the library at exit, while our threads may still be in it.
target_link_options(wavetank_hsa PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--exclude-libs=ALL
  LINKER:-z,nodelete,-z,defs)
