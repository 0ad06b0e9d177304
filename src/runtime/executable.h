#pragma once

#include <hsa/hsa.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/handle_table.h"
#include "runtime/loaded_code.h"

namespace wavetank {

// A kernel or a variable of an executable.
struct ExecutableSymbol {
  std::string name;
  const Agent* agent = nullptr;  // Null for a variable that the client defined for all agents.
  u64 address = 0, size = 0, alignment = 0;
  bool is_const = false;
  bool is_definition = true;           // In a code object, and not by the client.
  const KernelCode* kernel = nullptr;  // Null for a variable.
};

// Code objects that are linked to each other and to variables that the client defines.
// All members are safe to call from any thread, and throw an HsaError on a bad request.
class Executable {
 public:
  // Its symbols have handles in `symbols` for as long as it lives.
  Executable(HandleTable<ExecutableSymbol>& symbols, hsa_profile_t profile_asked_for,
             hsa_default_float_rounding_mode_t rounding_asked_for)
      : profile(profile_asked_for), rounding(rounding_asked_for), symbols_(symbols) {}
  ~Executable();

  std::shared_ptr<LoadedCode> load(MemoryMap& memory, const Agent& agent, ByteView bytes);
  void define(const Agent* agent, std::string_view name, u64 address, bool is_const);
  // Links. Nothing can be added afterwards.
  void freeze();
  bool is_frozen() const;

  // These give handles.
  std::optional<u64> find(const Agent* agent, std::string_view name) const;
  std::vector<u64> symbols() const;

  std::vector<std::shared_ptr<LoadedCode>> code() const;

  const hsa_profile_t profile;
  const hsa_default_float_rounding_mode_t rounding;

 private:
  using Key = std::pair<const Agent*, std::string_view>;

  void add(ExecutableSymbol symbol);
  std::optional<u64> find_while_locked(const Agent* agent, std::string_view name) const;

  HandleTable<ExecutableSymbol>& symbols_;
  mutable std::mutex mutex_;
  bool frozen_ = false;
  std::vector<std::shared_ptr<LoadedCode>> code_;
  std::map<Key, u64> handles_;  // The names belong to the symbols.
};

}  // namespace wavetank
