wavetank_tests(base wavetank_base)
