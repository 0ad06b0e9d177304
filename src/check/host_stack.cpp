#include "check/host_stack.h"

#include <dlfcn.h>
#include <execinfo.h>

#include <array>
#include <string_view>

namespace wavetank {
namespace {

Dl_info module_of(u64 address) {
  Dl_info module{};
  dladdr(reinterpret_cast<void*>(address), &module);
  return module;
}

bool is_named(const Dl_info& module, std::string_view part) {
  return module.dli_fname != nullptr && std::string_view(module.dli_fname).find(part) != std::string_view::npos;
}

}  // namespace

HostStack this_host_stack() {
  std::array<void*, 40> frames{};
  HostStack stack(backtrace(frames.data(), frames.size()));
  for (size_t i = 0; i < stack.size(); ++i) stack[i] = reinterpret_cast<u64>(frames[i]);
  return stack;
}

ProgramStack::ProgramStack(const HostStack& whole) {
  const void* const own_module = module_of(reinterpret_cast<u64>(&this_host_stack)).dli_fbase;
  for (const u64 address : whole) {
    const Dl_info module = module_of(address - 1);
    if (is_named(module, "libamdhip64.so")) {
      // HIP reaches some of its own code through other libraries, such as by call_once.
      frames.clear();
      is_in_hip = true;
    } else if (module.dli_fbase != own_module && !is_named(module, "libwavetank-") &&
               !is_named(module, "libhsa-runtime64.") && !is_named(module, "libc.so")) {
      frames.push_back(address);
    }
  }
}

}  // namespace wavetank
