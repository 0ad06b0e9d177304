// What the C entry points share: the runtime, the edge at which exceptions become statuses, and handles.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <bit>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>

#include "exec/clocks.h"
#include "runtime/runtime.h"

// Exports `function` under another name too.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared.
#define WAVETANK_ALIAS(name, function) extern "C" decltype(function) name __attribute__((alias(#function)))

// Exports the strongest form of a read-modify-write operation under the names of the weaker ones, old and new.
#define WAVETANK_ALIAS_MEMORY_ORDERS(operation)                   \
  WAVETANK_ALIAS(operation##_scacquire, operation##_scacq_screl); \
  WAVETANK_ALIAS(operation##_screlease, operation##_scacq_screl); \
  WAVETANK_ALIAS(operation##_acq_rel, operation##_scacq_screl);   \
  WAVETANK_ALIAS(operation##_acquire, operation##_scacq_screl);   \
  WAVETANK_ALIAS(operation##_release, operation##_scacq_screl);   \
  WAVETANK_ALIAS(operation##_relaxed, operation##_scacq_screl)

namespace wavetank {

constexpr size_t kExtensionMaskBytes = 128;
// The least that the standard allows. Only HSAIL has such barriers.
constexpr u32 kMostFineGrainedBarriers = 32;
constexpr u32 kLargestGrid = std::numeric_limits<u32>::max();
// Round figures, as there is no model of time.
constexpr u32 kClockMegahertz = kShaderClockHertz / 1'000'000, kMemoryBusBits = 1024;

// Null outside hsa_init and hsa_shut_down.
extern std::atomic<Runtime*> current_runtime;

// For a catch block. Shows the exception's message, if it has one.
hsa_status_t status_of_current_exception() noexcept;

// Tells the user, once for each `what`, and returns `status`.
hsa_status_t not_implemented(std::string_view what, hsa_status_t status = HSA_STATUS_ERROR) noexcept;
hsa_status_t unknown_attribute(std::string_view of, u32 attribute);

// Runs the body of an entry point. It takes the Runtime, and returns a status or, for success, nothing.
template <typename Body>
hsa_status_t with_runtime(Body body) noexcept {
  Runtime* runtime = current_runtime;
  if (runtime == nullptr) return HSA_STATUS_ERROR_NOT_INITIALIZED;
  try {
    if constexpr (std::is_void_v<decltype(body(*runtime))>) {
      body(*runtime);
      return HSA_STATUS_SUCCESS;
    } else {
      return body(*runtime);
    }
  } catch (...) {
    return status_of_current_exception();
  }
}

// Calls `visit` on each item until it returns something other than success.
template <typename Items, typename Visit>
hsa_status_t visit_each(const Items& items, Visit visit) {
  for (const auto& item : items) {
    if (const hsa_status_t status = visit(item); status != HSA_STATUS_SUCCESS) return status;
  }
  return HSA_STATUS_SUCCESS;
}

// Where the answer to a query goes. Each attribute has a fixed type, which callers of `as` spell out.
class Answer {
 public:
  explicit Answer(void* place) : place_(place) { require(place != nullptr); }

  template <typename T>
  hsa_status_t as(const std::type_identity_t<T>& value) const {
    std::memcpy(place_, static_cast<const void*>(&value), sizeof(T));
    return HSA_STATUS_SUCCESS;
  }

  hsa_status_t zeros(size_t size) const {
    std::memset(place_, 0, size);
    return HSA_STATUS_SUCCESS;
  }

  // Without a NUL.
  hsa_status_t characters(std::string_view text) const {
    text.copy(static_cast<char*>(place_), text.size());
    return HSA_STATUS_SUCCESS;
  }

  // In an array of `size` characters, cut short if need be so that it ends in a NUL.
  hsa_status_t text(std::string_view text, size_t size = 64) const {
    zeros(size);
    return characters(text.substr(0, size - 1));
  }

 private:
  void* place_;
};

// A client in C may pass any number, while C++ lets the compiler assume that an enumeration holds one of its own.
template <typename Enumeration>
u32 number_of(const Enumeration& value) {
  return std::bit_cast<u32>(value);
}

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }
inline void* pointer_to(u64 address) { return reinterpret_cast<void*>(address); }

// The handles of agents and pools are their addresses.
inline hsa_agent_t handle_of(const Agent& agent) { return {address_of(&agent)}; }
const Agent& agent_of(const Runtime& runtime, hsa_agent_t handle);
const Agent& gpu_of(const Runtime& runtime, hsa_agent_t handle);
const Pool& pool_of(const Runtime& runtime, u64 handle, hsa_status_t invalid);
const Pool& pool_of(const Runtime& runtime, hsa_amd_memory_pool_t pool);
hsa_isa_t isa_of(const TargetId& target);

}  // namespace wavetank
