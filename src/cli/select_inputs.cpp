#include "cli/select_inputs.h"

#include <fmt/core.h>

#include "cli/terminal.h"
#include "inspect/shared_libraries.h"

namespace wavetank {

ProgramImages read_with_libraries(Inputs& inputs) {
  ProgramImages program;
  std::vector<std::string> paths = inputs.paths();
  for (const std::string& path : inputs.paths()) {
    const LinkedLibraries libraries = find_linked_libraries(path);
    for (const SharedLibrary& library : libraries.found)
      if (library.registers_images) paths.push_back(library.path);
    for (const std::string& missing : libraries.missing) {
      print_message(fmt::format("cannot find {}, so its GPU code is not checked; set LD_LIBRARY_PATH", missing));
      program.missing_libraries.push_back(missing);
    }
  }
  FatBinaryCollector collector;
  inputs.for_each_image(paths, [&](const Image& image) { collector.add(image); });
  program.fat_binaries = collector.fat_binaries();
  return program;
}

}  // namespace wavetank
