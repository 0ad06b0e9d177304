// One decoded instruction, in the same shape for every generation and encoding.
//
// The decoder spells out what an encoding leaves implicit (VCC in VOP2 and VOPC, the accumulator of v_fmac, the
// literal of v_madmk), so that the short, long, SDWA and DPP forms of an operation differ only in their modifiers.
#pragma once

#include <array>
#include <string_view>

#include "base/types.h"

namespace wavetank {

enum class Format : u8 {
  kSop1,
  kSop2,
  kSopk,
  kSopc,
  kSopp,
  kSmem,
  kVop1,
  kVop2,
  kVopc,
  kVop3,
  kVop3p,
  kVopd,
  kDs,
  kFlat,
  kGlobal,
  kScratch,
  kMubuf,
  kMtbuf,
  kImage,
  kGraphics,  // Exports, interpolation and parameter loads.
};

// Scalar registers have these numbers on every generation, whatever their encoding. SGPRs start at 0.
constexpr u16 kVcc = 106;
constexpr u16 kTtmp0 = 108;
constexpr u16 kM0 = 124;
constexpr u16 kExec = 126;
constexpr u16 kFlatScratch = 128;
constexpr u16 kXnackMask = 130;
constexpr u16 kScalarRegisterCount = 132;

// Sources that are computed rather than stored.
enum class Special : u8 {
  kScc,
  kVccz,
  kExecz,
  kSharedBase,
  kSharedLimit,
  kPrivateBase,
  kPrivateLimit,
  kFlatScratchBaseLo,
  kFlatScratchBaseHi,
  kOther
};

// The part of a register that is read or written: by SDWA, by op_sel, or as a 16-bit register half.
enum class Select : u8 { kByte0, kByte1, kByte2, kByte3, kWord0, kWord1, kDword };

constexpr u16 kLiteral64 = 1;

// The last is 1/2pi. Hardware's f64 value of it is the one below the nearest.
constexpr std::array<f64, 9> kInlineFloats = {0.5, -0.5, 1, -1, 2, -2, 4, -4, 0x1.45f306dc9c882p-3};

struct Operand {
  enum class Kind : u8 {
    kNone,
    kScalar,   // `index` is a scalar register.
    kVgpr,     // `index` counts from v0.
    kAgpr,     // `index` counts from a0.
    kNull,     // Reads zero and discards writes.
    kSpecial,  // `index` is a Special, and `value` its code in the instruction.
    kInteger,  // An inline constant: `value` is from -16 to 64.
    kFloat,    // An inline constant: `index` is its place in kInlineFloats.
    kLiteral,  // `value` holds the encoded bits, zero-extended. `index` is kLiteral64 if there are 64 of them.
  };

  Kind kind = Kind::kNone;
  u8 dwords = 0;  // Consecutive registers. A lane mask is one or two, by the wave's size.
  u16 index = 0;
  Select select = Select::kDword;                          // Outside VOP3P, op_sel appears here as kWord1.
  bool neg = false, abs = false;                           // In VOP3P `neg` is neg_lo.
  bool sext = false;                                       // SDWA: sign-extend the selected part.
  bool op_sel = false, op_sel_hi = false, neg_hi = false;  // VOP3P only, as encoded.
  i64 value = 0;

  explicit operator bool() const { return kind != Kind::kNone; }
  bool is_vector() const { return kind == Kind::kVgpr || kind == Kind::kAgpr; }
  bool is_constant() const { return kind >= Kind::kInteger; }
};

struct Opcode {
  std::string_view mnemonic;   // As LLVM prints it for this processor, without _e32, _e64, _sdwa or _dpp.
  std::string_view operation;  // One name on all generations: gfx90a's mnemonic, where gfx90a has the operation.
};

enum class Extension : u8 { kNone, kSdwa, kDpp16, kDpp8 };

// What SDWA does with the bits of the destination that it does not select.
enum class Unused : u8 { kPad, kSext, kPreserve };

struct Dpp {
  u32 control = 0;  // dpp_ctrl, or DPP8's lane selects.
  u8 row_mask = 0xf, bank_mask = 0xf;
  bool bound_ctrl = false, fetch_inactive = false;
};

struct MemoryFields {
  Operand address;        // The VGPRs that hold an address, an offset or an index. None for `off`.
  Operand base;           // SMEM's sbase, a buffer's resource, or saddr. None for `off`.
  Operand scalar_offset;  // soffset, or SMEM's offset register.
  i32 offset = 0;         // Bytes, sign-extended. In DS forms with two addresses: offset0, as encoded.
  u8 offset1 = 0;         // DS forms with two addresses, as encoded.
  u8 cache_policy = 0;    // The bits below, as encoded.
  u8 buffer_format = 0;   // MTBUF, as encoded.
  bool coherent = false;  // glc, or a later generation's way to see other compute units' stores.
  bool offen = false, idxen = false;
  bool lds = false, gds = false, tfe = false;
  bool scale_offset = false;  // gfx1250: the offset register counts elements, not bytes.
};

// Bits of `cache_policy`. gfx942 calls glc, slc and scc by the names sc0, nt and sc1.
constexpr u8 kGlcBit = 1, kSlcBit = 2, kDlcBit = 4, kSccBit = 16;
// From gfx12 it holds three bits of temporal hint, two of scope, and nv.
constexpr u8 kScopeShift = 3, kNonVolatileBit = 32;

// Modifiers that few opcodes have, as encoded.
struct RareModifiers {
  u8 op_sel = 0;  // VOP3's four bits. Some conversions and permutes give them meanings of their own.
  u8 bitop3 = 0;
  u8 cbsz = 0, abid = 0, blgp = 0;  // MFMA.
  u8 byte_sel = 0, scale_sel = 0, index_key = 0;
  // Of the matrices A and B, or of their scales.
  std::array<u8, 2> matrix_format{}, matrix_scale{}, matrix_scale_format{}, matrix_reuse{};
};

struct Form;

struct Instruction {
  const Opcode* opcode = nullptr;
  Format format = Format::kSopp;  // As encoded: the long form of a VOP2 is kVop3.
  Extension extension = Extension::kNone;
  u8 size = 0;  // Bytes, with the literal.

  // The result. An atomic has one only if it returns the old value; a comparison has none.
  Operand dst;
  // The lane mask that a vector instruction writes: a comparison's result, a carry, or v_div_scale's flag. From gfx10
  // v_cmpx has none, since it writes only EXEC.
  Operand mask_dst;
  // Sources in the order of the long form. Memory instructions keep their data here. SOPK has its register in
  // src[0] if it reads it, and in `dst` if it writes it.
  std::array<Operand, 3> src;
  // The lane mask that a vector instruction reads: v_cndmask's selector, a carry, or v_div_fmas's VCC.
  Operand mask_src;

  i32 immediate = 0;  // simm16 of SOPK and SOPP, sign-extended.
  bool clamp = false;
  u8 omod = 0;  // 1: times 2, 2: times 4, 3: halved.
  Unused unused = Unused::kPad;
  Dpp dpp;
  MemoryFields memory;

  std::array<Operand, 2> scale;  // Of a scaled matrix product.
  RareModifiers rare;

  // For the Decoder's own use.
  const Form* form = nullptr;
  std::array<u32, 4> words{};
};

}  // namespace wavetank
