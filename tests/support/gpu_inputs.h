#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"

namespace wavetank::test {

// Builds GPU binaries from text with LLVM 22 alone: no HIP headers or device libraries, so any processor will do.
// Each function returns the path of the file that it made, which lasts as long as this object.
// A `target` is a target ID such as "gfx90a:xnack-". `flags` come last, so they can override the default -O2.
class GpuInputs : public TempFolder {
 public:
  using Strings = std::vector<std::string>;

  // Code objects. They are linked, unless `flags` has "-c".
  std::string assemble(std::string_view assembly, const std::string& target, const Strings& flags = {});
  // For gfx900, with one note whose contents the assembler's `directives` give.
  std::string with_note(std::string_view owner, unsigned type, std::string_view directives);
  std::string opencl(std::string_view source, const std::string& target, const Strings& flags = {});
  // The source has __global__, __device__, __shared__, __launch_bounds__ and thread_index(). Its file is *.hip.
  std::string hip_code_object(std::string_view source, const std::string& target, const Strings& flags = {});

  // An object for the host that holds a fat binary, or with "--offload-device-only" the bundle itself.
  std::string hip_object(std::string_view source, const Strings& targets, const Strings& flags = {});
  // Links objects for the host into a shared library called `name`.
  std::string shared_library(const std::string& name, const Strings& objects, const Strings& flags = {});

 private:
  std::string new_name(std::string_view extension);
  std::string compile(std::string_view source, std::string_view extension, Strings command, const Strings& flags);

  unsigned files_ = 0;
};

}  // namespace wavetank::test
