#pragma once

#include <string>
#include <vector>

namespace wavetank {

struct SharedLibrary {
  std::string path;
  // Whether it hands GPU code to a HIP, OpenMP or SYCL runtime when it is loaded. The code objects inside other
  // libraries, such as the runtime's own, are not the program's to match.
  bool registers_images = false;
};

struct LinkedLibraries {
  std::vector<SharedLibrary> found;  // In the order of loading.
  std::vector<std::string> missing;  // "libfoo.so.1, needed by app"
};

// What the dynamic loader would load with `path`, found without running anything. It cannot know what a program
// opens later with dlopen. A file that is not dynamically linked ELF has no libraries.
LinkedLibraries find_linked_libraries(const std::string& path);

}  // namespace wavetank
