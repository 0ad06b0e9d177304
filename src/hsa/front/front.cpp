// libhsa-runtime64.so.1 itself, which only passes each call on to the runtime proper.
//
// A library with an RPATH finds AMD's runtime before it looks at LD_LIBRARY_PATH, unless one of that name is loaded
// already. So `wavetank run` preloads this one into every process, shells and compilers too. It must therefore be
// small and need only libc: the runtime proper would also force the system's libstdc++ on programs that bring their
// own.
#include <dlfcn.h>
#include <hsa/hsa.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>

namespace {

using Function = hsa_status_t (*)();

hsa_status_t not_initialised() { return HSA_STATUS_ERROR_NOT_INITIALIZED; }

}  // namespace

// A jump leaves the arguments as they are, whatever the signature.
#define FORWARD(name)                                                                                      \
  [[gnu::used]] std::atomic<Function> target_of_##name __asm__("target_of_" #name){not_initialised};       \
  asm(".pushsection .text; .globl " #name "; .type " #name ", @function; " #name ": jmp *target_of_" #name \
      "(%rip); .popsection");
#include "functions.inc"
#undef FORWARD

namespace {

void* open_runtime() {
  Dl_info info;
  void* self = nullptr;
  dladdr1(reinterpret_cast<void*>(not_initialised), &info, &self, RTLD_DL_LINKMAP);
  char path[PATH_MAX + sizeof WAVETANK_RUNTIME + 1];
  dlinfo(self, RTLD_DI_ORIGIN, path);
  std::strncat(path, "/" WAVETANK_RUNTIME, sizeof WAVETANK_RUNTIME + 1);
  return dlopen(path, RTLD_NOW);
}

// Threads that race here do the same work. A lock could deadlock with the dynamic loader's.
void* loaded_runtime() {
  static std::atomic<void*> loaded;
  if (loaded != nullptr) return loaded;
  void* runtime = open_runtime();
  if (runtime == nullptr) {
    std::fprintf(stderr, "wavetank: cannot load the runtime: %s\n", dlerror());
    return nullptr;
  }
#define FORWARD(name) target_of_##name = reinterpret_cast<Function>(dlsym(runtime, #name));
#include "functions.inc"
#undef FORWARD
  return loaded = runtime;
}

template <typename... Arguments>
hsa_status_t load_and_call(const char* name, Arguments... arguments) {
  void* runtime = loaded_runtime();
  if (runtime == nullptr) return HSA_STATUS_ERROR;
  return reinterpret_cast<hsa_status_t (*)(Arguments...)>(dlsym(runtime, name))(arguments...);
}

}  // namespace

// Only these two work before the runtime has started.
[[gnu::visibility("default")]] hsa_status_t hsa_init() { return load_and_call("hsa_init"); }

[[gnu::visibility("default")]] hsa_status_t hsa_status_string(hsa_status_t status, const char** status_string) {
  return load_and_call("hsa_status_string", status, status_string);
}

// A shared AddressSanitizer refuses to start behind a preloaded library, for fear that it replaces malloc. `run` puts
// the same in ASAN_OPTIONS, but a test may replace that variable, as a program may replace this function.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer chooses the name.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() { return "verify_asan_link_order=0"; }
