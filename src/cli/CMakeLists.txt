file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(wavetank ${sources})
wavetank_installed_program(wavetank EXPORT wavetank-targets)
target_link_libraries(wavetank PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(wavetank PRIVATE wavetank_inspect wavetank_launch wavetank_binary wavetank_runtime)
wavetank_precompile(wavetank <nlohmann/json.hpp>)

# The page that `kernels --html` fills in, as a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kernels_page.html)
file(READ kernels_page.html page)
file(CONFIGURE OUTPUT kernels_page.inc CONTENT "R\"html(@page@)html\"" @ONLY)
set_source_files_properties(kernels_page.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

add_dependencies(wavetank wavetank_private_libraries)
set_source_files_properties(run_environment.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVETANK_HSA_FILE="$<TARGET_FILE_NAME:wavetank_hsa>")
