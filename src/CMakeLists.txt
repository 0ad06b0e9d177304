# Each folder depends only on the folders above it.
add_subdirectory(base)

add_subdirectory(device)

add_subdirectory(binary)

add_subdirectory(isa)

add_subdirectory(exec)

add_subdirectory(inspect)

add_subdirectory(runtime)

add_subdirectory(hsa)

add_subdirectory(cli)
