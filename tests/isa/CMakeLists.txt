wavetank_tests(isa wavetank_isa wavetank_binary)
add_dependencies(isa_tests generate_opcode_table)
target_compile_definitions(isa_tests PRIVATE TABLE_GENERATOR="$<TARGET_FILE:generate_opcode_table>"
                                             OPCODE_TABLE="${PROJECT_SOURCE_DIR}/src/isa/opcodes.inc")

find_library(WAVETANK_ROCRAND rocrand REQUIRED)
target_compile_definitions(isa_tests PRIVATE ROCRAND_LIBRARY="${WAVETANK_ROCRAND}")
