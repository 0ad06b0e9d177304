#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engine/compiler.h"
#include "engine/engine_log.h"
#include "engine/engine_options.h"
#include "engine/waiting_list.h"

namespace wavetank {

// Machine code by plan: what the cache has, and what this program's runs have left to be compiled. For one thread.
class CodeStore {
 public:
  // A plan that this run has not compiled yet, and its heat.
  struct Waiting {
    Digest key{};
    std::shared_ptr<const std::vector<u8>> plan;
    Duration this_run{}, unrecorded{};
  };

  struct Claimed {
    Digest key{};
    std::vector<u8> plan;
  };

  CodeStore(const EngineOptions& options, std::unique_ptr<Compiler> compiler, const EngineLog& log);

  bool has_cache() const { return cache_.is_on(); }

  // These throw what the Compiler does.
  Digest key_of(std::span<const u8> plan);
  void load_compiler() { compiler_->load(); }
  // Puts the code in the cache too.
  std::vector<u8> compile(const Digest& key, std::span<const u8> plan);

  std::optional<std::vector<u8>> find(const Digest& key) const;

  Heat earlier_heat(const Digest& key);
  void record(std::span<const Waiting> plans, Duration room);
  // The most urgent plan that there is room for, so long after the start. It leaves the list at once, so that no other
  // process takes it too, and so that one that is never finished does not stand in the way of the rest.
  std::optional<Claimed> claim(Duration elapsed);

 private:
  const Digest& identity();
  Digest program();

  const std::unique_ptr<Compiler> compiler_;
  const CacheFolder cache_;
  std::optional<Digest> identity_;
  std::set<std::string, std::less<>> troubles_;
};

}  // namespace wavetank
