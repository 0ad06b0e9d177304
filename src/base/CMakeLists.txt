wavetank_layer(base PUBLIC fmt::fmt)

set(generated ${PROJECT_BINARY_DIR}/generated)
configure_file(build_info.h.in ${generated}/build_info.h)

# Runs on every build, since a commit changes without CMake running again.
add_custom_target(wavetank_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${generated}/commit.h
          -P ${PROJECT_SOURCE_DIR}/cmake/WriteCommit.cmake
  BYPRODUCTS ${generated}/commit.h VERBATIM)
add_dependencies(wavetank_base wavetank_commit)
target_include_directories(wavetank_base PRIVATE ${generated})
