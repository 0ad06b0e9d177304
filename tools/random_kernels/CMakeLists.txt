file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(random_kernels ${sources})
set_target_properties(random_kernels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Its time goes on the compilers that it starts.
target_compile_options(random_kernels PRIVATE -O0)
wavetank_precompile(random_kernels)
target_compile_definitions(random_kernels PRIVATE PRELUDE="${CMAKE_CURRENT_SOURCE_DIR}/prelude.hip")
# It looks for the JIT's back end in ../lib, as bin/wavetank does.
file(CREATE_LINK ../lib ${PROJECT_BINARY_DIR}/tools/lib SYMBOLIC)
add_dependencies(random_kernels wavetank_jit_backend)
target_link_libraries(random_kernels PRIVATE CLI11::CLI11 wavetank_launch wavetank_test_support ${CMAKE_DL_LIBS})
