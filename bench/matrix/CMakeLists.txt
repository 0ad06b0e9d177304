find_package(OpenBLAS QUIET CONFIG HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-pthread)
if(NOT OpenBLAS_FOUND)
  return()
endif()

foreach(target gfx90a gfx942 gfx950 gfx1100 gfx1201 gfx1250)
  add_custom_command(OUTPUT ${target}.co DEPENDS product.hip VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} --offload-arch=${target} --offload-device-only --no-gpu-bundle-output -O3
            -nogpuinc -nogpulib ${CMAKE_CURRENT_SOURCE_DIR}/product.hip -o ${target}.co)
  list(APPEND code_objects ${target}.co)
endforeach()

add_executable(matrix_bench EXCLUDE_FROM_ALL main.cpp ${code_objects})
target_include_directories(matrix_bench SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
target_link_libraries(matrix_bench PRIVATE wavetank_launch ${OpenBLAS_LIBRARIES})
