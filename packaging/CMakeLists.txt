# Installs what `wavetank <argument>...` prints as share/<file>.
function(install_output file)
  set(output ${PROJECT_BINARY_DIR}/share/${file})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/${folder})
  add_custom_command(OUTPUT ${output} COMMAND wavetank ${ARGN} > ${output} DEPENDS wavetank VERBATIM)
  target_sources(usage_files PRIVATE ${output})
  install(FILES ${output} DESTINATION share/${folder})
endfunction()

add_custom_target(usage_files ALL)
add_dependencies(product usage_files)
install_output(man/man1/wavetank.1 manual)
install_output(bash-completion/completions/wavetank completion bash)
install_output(zsh/site-functions/_wavetank completion zsh)
install_output(fish/vendor_completions.d/wavetank.fish completion fish)

install(FILES ../README.md ../LICENSE DESTINATION share/doc/wavetank)
install(DIRECTORY ../docs DESTINATION share/doc/wavetank)
install(FILES ../bench/README.md DESTINATION share/doc/wavetank/bench)

# The Debian package. CPack's own shlibs file would list our libhsa-runtime64 too, and so tell other packages that we
# are the system's HSA runtime.
get_target_property(api_version wavetank_api SOVERSION)
file(CONFIGURE OUTPUT shlibs CONTENT "libwavetank ${api_version} wavetank (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs ${CMAKE_CURRENT_BINARY_DIR}/triggers)
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The wavetank developers" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION [[
wavetank executes the GPU code of unchanged HIP and OpenMP programs on the
host's cores, and reports wild accesses, races and uninitialised values by
source line. It also shows each kernel's registers, spills and occupancy, and
can fail a build that makes them worse.

Its HSA runtime serves only the programs that "wavetank run" starts.]])
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# As HIP compiles its own kernels at start-up, it looks for a header from this package, though it does not declare it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libclang-common-15-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, hipcc")
include(CPack)
