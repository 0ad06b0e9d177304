// A kernel is lowered once into steps. A step is a handler with its operands worked out in advance, and each handler
// ends by jumping to the next step's. Most instructions are one step; modifiers add steps before and after it.
#pragma once

#include <array>

#include "base/types.h"

namespace wavetank {

struct Step;
struct Wave;

// Handlers never return to each other, so they need not save registers.
#define WAVETANK_HANDLER [[clang::preserve_none]]
using Handler = void (*)(Wave&, const Step*) WAVETANK_HANDLER;

// How a memory instruction turns its operands into an address.
enum class Space : u8 {
  kGlobal,       // src[0] and src[1] are the address.
  kGlobalBased,  // scalar[0] is a base, and src[0] an offset.
  kFlat,         // As kGlobal, but the address may be in the LDS or scratch aperture.
  kLds,          // src[0] is the address.
  kScratch,      // src[0] and scalar[1] are offsets into the work-item's scratch.
  kBuffer,       // scalar[0] is the resource, scalar[1] soffset, src[0] an offset, src[1] an index.
  kCount,
};

struct alignas(64) Step {
  Handler run = nullptr;

  // Rows, as byte offsets into Wave::rows. Scalar steps keep a slot in `dst`, and stores the row of their data.
  u32 dst = 0;
  std::array<u32, 3> src{};

  // A scalar source is its slot ORed with its constant, one of which is zero: no handler has to ask which it has.
  std::array<u64, 2> constant{};
  std::array<u8, 2> scalar{};
  u8 mask_dst = 0, mask_src = 0;  // Slots.

  // An address offset, a lane function's Control, or what a branch costs.
  i32 control = 0;
  // Vector arithmetic: two bits for each source, neg and abs. Memory: flags of the space.
  u8 modifiers = 0;
  Space space = Space::kGlobal;
  u8 bytes = 0;  // Moved for each lane.

  u64 pc = 0;

  // Branches and tables keep an address in constant[1].
  template <typename T>
  const T* pointer() const {
    return reinterpret_cast<const T*>(constant[1]);
  }
  void set_pointer(const void* address) { constant[1] = reinterpret_cast<u64>(address); }
};
static_assert(sizeof(Step) == 64, "a step is one cache line");

constexpr u8 kNegateSource = 1, kAbsoluteSource = 2;
constexpr u8 kBufferIndexed = 1;

}  // namespace wavetank

// These are macros because only the handler itself can make a guaranteed tail call.
#define WAVETANK_CONTINUE_IN(handler, wave, step) [[clang::musttail]] return (handler)(wave, step)
#define WAVETANK_GO_TO(wave, step) WAVETANK_CONTINUE_IN((step)->run, wave, step)
#define WAVETANK_NEXT(wave, step) WAVETANK_GO_TO(wave, (step) + 1)
