cmake_minimum_required(VERSION 3.25)
project(wavetank VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Runs, checks and inspects AMD GPU binaries on a machine with no AMD GPU")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# A fused multiply-add that the guest did not ask for would change its results.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_link_options(-fuse-ld=lld LINKER:--as-needed,--gc-sections)

find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Layers.cmake)
add_subdirectory(src)
add_subdirectory(tools/opcode_table)

option(BUILD_TESTING "Build the tests" ON)
find_program(WAVETANK_HIPCC hipcc)
if(BUILD_TESTING OR WAVETANK_HIPCC)
  include(cmake/Hip.cmake)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/random_kernels)
endif()
