file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(generate_opcode_table EXCLUDE_FROM_ALL ${sources})
set_target_properties(generate_opcode_table PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(generate_opcode_table PRIVATE -O1)
target_link_libraries(generate_opcode_table PRIVATE wavetank_isa wavetank_binary wavetank_llvm)

add_custom_target(update_opcode_table
  COMMAND generate_opcode_table > opcodes.inc
  COMMAND ${CMAKE_COMMAND} -E copy_if_different opcodes.inc ${PROJECT_SOURCE_DIR}/src/isa/opcodes.inc
  VERBATIM)
