// The operations of the JIT's graph and of its plans. Arithmetic is the same in both, and means what it does in LLVM.
#pragma once

#include "base/types.h"

namespace wavetank::jit {

// Values are bits. A floating-point operation takes them as the format of their width.
enum class Ty : u8 { kNone, kFlag, kI8, kI16, kI32, kI64 };

constexpr u32 width_of(Ty type) {
  constexpr u8 kWidths[] = {0, 1, 8, 16, 32, 64};
  return kWidths[u8(type)];
}
constexpr Ty integer_of(u32 bytes) {
  return bytes == 1 ? Ty::kI8 : bytes == 2 ? Ty::kI16 : bytes == 4 ? Ty::kI32 : Ty::kI64;
}
// In memory a flag is a dword of ones or of zeros.
constexpr u32 bytes_of(Ty type) { return type == Ty::kFlag ? 4 : width_of(type) / 8; }

// As the `skip` of a read or write that LLVM must not split or repeat, since another thread could see it half done.
constexpr u8 kUntorn = 0xff;

// clang-format off
enum class Op : u8 {
  kConstant,  // The immediate has its bits.

  kAdd, kSub, kMul, kAnd, kOr, kXor, kShl, kLshr, kAshr,
  kEq, kUlt, kSlt, kSelect,
  kTrunc, kZext, kSext,
  kJoin,  // The low and the high dword of 64 bits.
  kSmin, kSmax, kUmin, kUmax, kAbs, kPopcount, kLeadingZeros, kTrailingZeros, kReverseBits, kReverseBytes,
  kFunnelLeft, kFunnelRight, kUaddSat, kUsubSat, kSaddSat, kSsubSat,

  kFadd, kFsub, kFmul, kFdiv, kFneg, kFma, kSqrt, kFabs, kCopysign, kFloor, kCeil, kFtrunc, kRoundEven, kCanonicalize,
  kFpToSi, kFpToUi, kSiToFp, kUiToFp, kFpExt, kFpTrunc,
  kFcmp, kIsClass,  // The immediate is LLVM's predicate, or its set of classes.
  kFence,           // Hides where a float comes from. LLVM would fold constants and negations in ways that change NaNs.
  kLastArithmetic = kFence,

  // In lane functions.
  kInput,    // The immediate is a LaneInput.
  kAsFloat,  // Where bits start to be used as a float.

  // In graphs: see graph.h.
  kField, kLane, kTable, kLaneBit, kPieceLane, kStored, kPrevious, kPermute, kBallot, kLaneOf, kPieces, kSeldom, kUnless,
  kPhi, kRead, kWrite, kReadLanes, kWriteLanes, kPack, kLoad, kStore, kResult, kWindow, kInterpret,

  // In plans: see plan.h.
  kArgument, kVariable, kGet, kSet, kWaveAddress, kFetch, kPut, kPrefetch, kCall,
  kSplat, kLaneNumbers, kFlagsOf, kMaskOf, kShuffle, kInterleave, kExtract,
  kLabel, kJump, kBranch, kSwitch, kReturn,
};
// clang-format on

constexpr bool is_bitwise(Op op) { return op >= Op::kAnd && op <= Op::kXor; }
constexpr bool compares_integers(Op op) { return op >= Op::kEq && op <= Op::kSlt; }
constexpr bool is_floating(Op op) { return op >= Op::kFadd && op <= Op::kFence; }
constexpr bool is_arithmetic(Op op) { return op != Op::kConstant && op <= Op::kLastArithmetic; }
constexpr bool has_effect(Op op) {
  return op == Op::kWrite || op == Op::kWriteLanes || op == Op::kLoad || op == Op::kStore || op == Op::kInterpret;
}

}  // namespace wavetank::jit
