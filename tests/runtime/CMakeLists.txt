# What has no C interface. The rest of the runtime is tested through that interface, in ../hsa.
wavetank_tests(runtime wavetank_runtime)
