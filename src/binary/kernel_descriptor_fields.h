#pragma once

#include <span>
#include <string>
#include <string_view>

#include "device/processor.h"

namespace wavetank {

// A set of generations, one bit for each Gfx.
struct Generations {
  u32 bits = 0;

  static constexpr Generations range(Gfx first, Gfx last) { return {(2u << u8(last)) - (1u << u8(first))}; }
  constexpr bool has(Gfx gfx) const { return (bits >> u8(gfx) & 1) != 0; }
  constexpr Generations operator|(Generations other) const { return {bits | other.bits}; }
};

// "gfx90a to gfx950, gfx1250"
std::string to_string(Generations generations);

// One row of the descriptor's layout. A field that moves or grows between generations has a row for each layout.
struct DescriptorField {
  // How the raw value reads.
  enum class Unit : u8 {
    kFlag,
    kNumber,
    kBytes,
    kSignedBytes,
    kVgprBlocks,
    kSgprBlocks,
    kAccumOffset,
    kRoundMode,
    kDenormMode,
    kWorkitemIds,
    kSharedVgprs,
    kPrefetchLines,
    kNamedBarriers,
    kTcpSplit,
  };

  std::string_view name;
  unsigned byte, shift, width;  // Within the little-endian word at `byte`.
  Generations generations;
  Unit unit;
  std::string_view directive;  // After ".amdhsa_". Empty if the assembler cannot set the field.
  std::string_view meaning;
  std::string_view zero_because;  // Why the field must be zero, if it must.
  u32 user_sgprs = 0;             // How many each unit of the value takes.

  unsigned first_bit() const { return byte * 8 + shift; }
};

// In the order of their bits.
std::span<const DescriptorField> descriptor_fields();

// Null if this generation lacks it.
const DescriptorField* find_descriptor_field(std::string_view name, Gfx gfx);

// Where a field of this name exists; nowhere, for an unknown name.
Generations generations_with_field(std::string_view name);

// "compute_pgm_rsrc1 bits 31:29", or the descriptor's own bit numbers outside the three registers.
std::string describe_descriptor_bits(unsigned first_bit, unsigned width);

}  // namespace wavetank
