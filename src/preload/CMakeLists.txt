add_library(wavetank_preload MODULE hip_calls.cpp)
set_target_properties(wavetank_preload PROPERTIES
  OUTPUT_NAME wavetank-hip
  CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wavetank)
target_include_directories(wavetank_preload PRIVATE ${PROJECT_SOURCE_DIR}/include)
# It is loaded into every process of a run, so it needs nothing but the C library.
target_compile_options(wavetank_preload PRIVATE -fno-exceptions -fno-optimize-sibling-calls)
target_link_options(wavetank_preload PRIVATE -nostdlib++)
target_link_libraries(wavetank_preload PRIVATE ${CMAKE_DL_LIBS})
