#include "cli/run_environment.h"

#include <cstdlib>
#include <filesystem>

#include "base/environment.h"
#include "base/error.h"
#include "engine/compiler.h"
#include "engine/engine_options.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

void prepend_to_list(const char* name, const std::string& item) {
  const std::string others(variable(name));
  setenv(name, (others.empty() ? item : item + ':' + others).c_str(), 1);
}

// The private libraries all lie together.
fs::path library_folder() { return backend_path().parent_path(); }

// A whole path outlasts a script that replaces LD_LIBRARY_PATH, but LD_PRELOAD would split it at a space.
void preload(const fs::path& library) {
  prepend_to_list("LD_PRELOAD", library.string().find(' ') == std::string::npos ? library : library.filename());
}

}  // namespace

// hsa/front/front.cpp explains why it is also preloaded.
void put_runtime_in_environment() {
  const fs::path folder = library_folder();
  const fs::path library = folder / WAVETANK_HSA_FILE;
  if (!fs::exists(library)) throw Error("the runtime, {}, is missing from {}", WAVETANK_HSA_FILE, folder.string());
  // The dynamic loader would split the path at these, or put something else in their place.
  for (const char* special : {":", ";", "$ORIGIN", "$LIB", "$PLATFORM", "${"}) {
    if (folder.string().find(special) == std::string::npos) continue;
    throw Error("the runtime is in {}, but a folder on LD_LIBRARY_PATH cannot have '{}' in its name", folder.string(),
                special);
  }
  prepend_to_list("LD_LIBRARY_PATH", folder);
  preload(library);
  prepend_to_list("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void put_engine_in_environment(const std::string& name) {
  if (!name.empty()) setenv(kEngineVariable, name.c_str(), 1);
  if (EngineOptions::from_environment().kind == EngineKind::kJit) compiler_in(backend_path())->identity();
}

void put_checks_in_environment(const CheckOptions& checks) {
  // See preload/hip_calls.cpp and include/wavetank/pool.h.
  if (checks.has("memory")) {
    preload(library_folder() / "libwavetank-hip.so");
    setenv("WAVETANK_POOL_GAP", "256", 0);
  }
  // Clang's OpenMP would hand out small allocations again, still written and never freed.
  if (checks.has("memory") || checks.has("init")) setenv("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0", 0);
}

}  // namespace wavetank
