// Where each encoding keeps its fields, by generation. The decoder reads instructions through these layouts, and the
// table generator writes its probes through them.
#pragma once

#include <array>
#include <bit>
#include <string_view>
#include <vector>

#include "base/bits.h"
#include "device/processor.h"
#include "isa/instruction.h"

namespace wavetank {

// An instruction's first 16 bytes, which hold every field.
using Bits = unsigned __int128;
// The same, in the form that is quicker to read.
using Words = std::array<u32, 4>;

// Fields may overlap, where opcodes put the same bits to different uses.
enum class Field : u8 {
  // clang-format off
  kOp, kOpHigh, kExtraDwords,

  // Operands.
  kDst, kMaskDst, kSrc0, kSrc1, kSrc2, kScale0, kScale1, kData, kAddress, kBase, kScalarOffset, kImmediate,

  // Modifiers that every opcode of a layout has.
  kDstSel, kDstUnused, kSrc0Sel, kSrc1Sel, kScalarSrc0, kScalarSrc1, kHasMaskDst,
  kDppControl, kRowMask, kBankMask, kBoundCtrl, kFetchInactive,
  kOffen, kIdxen, kHasAddress, kOffsetIsImmediate, kHasScalarOffset, kBufferFormat,
  kGlc, kSlc, kDlc, kScc, kTemporalHint, kScope, kNonVolatile,

  // Modifiers that the opcode table lists for each opcode. Of two that overlap, the earlier is the rarer.
  kBitop3Low, kBitop3Middle, kBitop3High,
  kCbsz, kAbid, kBlgp, kSrcByteSel, kDstByteSel,
  kScaleSel, kIndexKey, kMatrixAFormat, kMatrixBFormat, kMatrixBFormatHigh,
  kMatrixAScale, kMatrixBScale, kMatrixAScaleFormat, kMatrixBScaleFormat, kMatrixAReuse, kMatrixBReuse,
  kOffset0, kOffset1, kOffset, kScaleOffset, kGds, kLds, kTfe,
  kAcc, kAcc0, kAcc1,
  kSext0, kSext1, kSext2, kNeg0, kNeg1, kNeg2, kAbs0, kAbs1, kAbs2, kNegHi0, kNegHi1, kNegHi2,
  kClamp, kOmod,
  kOpSel0, kOpSel1, kOpSel2, kOpSelDst, kOpSelHi0, kOpSelHi1, kOpSelHi2,

  kNone,
  // clang-format on
};

constexpr size_t kFieldCount = size_t(Field::kNone);
constexpr Field kFirstOperand = Field::kDst, kFirstCommonModifier = Field::kDstSel;
constexpr Field kFirstListedModifier = Field::kBitop3Low;

constexpr Field operator+(Field field, unsigned count) { return Field(unsigned(field) + count); }
constexpr unsigned operator-(Field field, Field first) { return unsigned(field) - unsigned(first); }
constexpr Field& operator++(Field& field) { return field = field + 1; }

// Its name in the opcode table. Empty for the fields that the table never names.
std::string_view field_name(Field field);

// A run of bits within one dword. An absent field has no width, and reads as zero.
struct BitRange {
  u8 low = 0, width = 0;
  u8 dropped = 0;  // Low bits that a register number leaves out, since alignment makes them zero.

  explicit constexpr operator bool() const { return width != 0; }
  constexpr Bits mask() const { return Bits{low_bits(width)} << low; }
  constexpr u32 read(const Words& words) const {
    return (words[low / 32] >> low % 32 & ((u32{1} << width) - 1)) << dropped;
  }
  constexpr u32 read(Bits bits) const { return read(std::bit_cast<Words>(bits)); }
  constexpr Bits with(Bits bits, u32 value) const {
    return (bits & ~mask()) | (Bits{value >> dropped} << low & mask());
  }
};

struct Layout {
  std::string_view name;  // In the opcode table. A layout with an extension has the name of the one that it extends.
  Format format;
  Extension extension = Extension::kNone;
  u8 size;  // Bytes, without a literal.
  bool takes_literal = false;
  bool second_half = false;  // Of a VOPD pair. It follows the layout of the first half.
  Bits mask = 0, match = 0;
  std::array<BitRange, kFieldCount + 1> fields;

  const BitRange& operator[](Field field) const { return fields[size_t(field)]; }
  bool matches(Bits bits) const { return (bits & mask) == match; }

  u32 opcode_count() const { return 1U << ((*this)[Field::kOp].width + (*this)[Field::kOpHigh].width); }
  u32 opcode(const Words& words) const {
    return (*this)[Field::kOp].read(words) | (*this)[Field::kOpHigh].read(words) << (*this)[Field::kOp].width;
  }
  // The instruction with this opcode whose other fields are zero.
  Bits blank(u32 opcode) const {
    return (*this)[Field::kOpHigh].with((*this)[Field::kOp].with(match, opcode), opcode >> (*this)[Field::kOp].width);
  }
};

// The layouts of a generation. Where several match an instruction, the earliest that has its opcode is meant.
std::vector<Layout> layouts_of(Gfx gfx);

// "sdwa", "dpp" or "dpp8".
std::string_view extension_name(Extension extension);

// Codes in source fields.
constexpr u32 kFirstFloatCode = 240, kLiteral64Code = 254, kLiteralCode = 255, kFirstVgprCode = 256;

// The code for `off` in the saddr field of flat, global and scratch instructions.
constexpr u32 no_base_code(Gfx gfx) { return gfx >= Gfx::k11 ? 124 : gfx >= Gfx::k10 ? 125 : 127; }

}  // namespace wavetank
