#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/launch.h"
#include "exec/memory_map.h"

namespace wavetank {

// Where a wave stands.
struct WavePosition {
  u64 descriptor_address = 0;  // Names the kernel.
  u64 pc = 0;
  std::string instruction;  // Assembly text, or the raw words if they do not decode.
  Dim3 workgroup{};
  Dim3 workitem{};  // Within the workgroup: the lane at fault, or else the first active one.
  u32 wave = 0;     // Within the workgroup.
  u64 exec = 0;
  bool at_barrier = false;
  std::vector<u64> return_addresses;  // Of the innermost calls that it is in, the latest first.
};

// How the message of a Fault::Kind::kUnsupported starts.
constexpr std::string_view kUnsupportedPrefix = "unsupported instruction: ";

struct Fault {
  enum class Kind : u8 {
    kBadAccess,  // `access` is set.
    kMisalignedAtomic,
    kScratchOverflow,
    kBadJump,
    kUndecodable,
    kUnsupported,
    kBadRegister,  // Beyond those that the descriptor asks for.
    kTrap,
    kOutOfMemory,
    kDeadlock,
    kNotCompiled,  // Only where every kernel must be.
  };

  struct MemoryAccess {
    u64 address = 0;
    u32 size = 0;
    Access access = Access::kRead;
  };

  Kind kind = Kind::kTrap;
  std::string message;  // One clause, such as "write of 4 bytes to unmapped address 0x10".
  WavePosition where;
  std::optional<MemoryAccess> access;
};

}  // namespace wavetank
