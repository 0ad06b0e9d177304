wavetank_tests(matrix exec_test_support)
set_source_files_properties(compiled_test.cpp PROPERTIES COMPILE_DEFINITIONS
                            PRODUCT_KERNEL="${PROJECT_SOURCE_DIR}/bench/matrix/product.hip")
