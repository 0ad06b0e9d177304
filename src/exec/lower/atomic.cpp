// Atomics. In global memory they are the host's, since other workers and the program's own threads share it.
#include "semantics/atomic.h"

#include <fmt/core.h>

#include <atomic>

#include "exec/host_mode.h"
#include "exec/lane_access.h"
#include "exec/lower/address.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

using namespace lane;

// Null if the access is out of range in a way that hardware ignores.
template <typename Bits>
Piece locate_atomic(Wave& wave, const Step* step, u32 lane) {
  const Piece piece = locate(wave, step, lane, 0, sizeof(Bits), Access::kWrite);
  const u64 address = reinterpret_cast<u64>(piece.data);
  if (piece.data == nullptr || (piece.size == sizeof(Bits) && address % sizeof(Bits) == 0)) return piece;
  if (address % sizeof(Bits) == 0) return {};
  throw WaveFault{
      Fault::Kind::kBadAccess, fmt::format("atomic access of {} bytes that is not aligned to its size", sizeof(Bits)),
      step->pc, lane,
      piece.is_local ? std::nullopt : std::optional(Fault::MemoryAccess{address, sizeof(Bits), Access::kWrite})};
}

// The operands are in consecutive rows from src[2] on, and the old values go to `dst`.
template <auto kLane, typename Function = decltype(kLane)>
struct AtomicDriver;

template <auto kLane, typename T, typename... Operands>
struct AtomicDriver<kLane, T (*)(T, Operands...)> {
  using Bits = BitsOf<T>;
  static constexpr u32 kRows = sizeof(T) / 4;

  static T operand(const u32* rows) { return from_bits<T>(rows[0] | (kRows == 2 ? u64{rows[kMaxLanes]} << 32 : 0)); }

  static Bits update(const Piece& piece, const u32* operands) {
    const auto updated = [&]<size_t... kIndex>(Bits old, std::index_sequence<kIndex...>) {
      return bits_of(kLane(from_bits<T>(old), operand(operands + kIndex * kRows * kMaxLanes)...));
    };
    Bits& memory = *reinterpret_cast<Bits*>(piece.data);
    if (piece.is_local) return std::exchange(memory, updated(memory, std::index_sequence_for<Operands...>{}));

    const std::atomic_ref<Bits> shared(memory);
    Bits old = shared.load(std::memory_order_relaxed);
    while (!shared.compare_exchange_weak(old, updated(old, std::index_sequence_for<Operands...>{}))) continue;
    return old;
  }

  WAVETANK_HANDLER static void run(Wave& wave, const Step* step) {
    // Memory always rounds to nearest. Only LDS follows the wave in flushing f32.
    const bool follows_wave = std::is_same_v<T, f32> && step->space == Space::kLds;
    switch_host_mode(wave.host_mode, follows_wave
                                         ? wave.wanted_host_mode[size_t(Precision::kSingle)] & ~kHostRoundingMask
                                         : kDefaultHostMode);
    for (const u32 lane : LanesOf(wave.exec())) {
      const Piece piece = locate_atomic<Bits>(wave, step, lane);
      const u64 old = piece.data == nullptr ? 0 : update(piece, wave.row(step->src[2]) + lane);
      for (u32 row = 0; row < kRows; ++row) wave.row(step->dst)[row * kMaxLanes + lane] = old >> 32 * row;
    }
    WAVETANK_NEXT(wave, step);
  }
};

struct Atomic {
  std::string_view name;                // After "atomic_".
  std::string_view lds_name, lds_type;  // "ds_" and the name, then "_rtn" if it returns, then the type.
  Handler run;
  u8 bytes;
};

template <auto kLane>
constexpr Atomic op(std::string_view name, std::string_view lds_name = {}, std::string_view lds_type = {}) {
  return {name, lds_name, lds_type, AtomicDriver<kLane>::run, sizeof(typename AtomicDriver<kLane>::Bits)};
}

// clang-format off
constexpr Atomic kAtomics[] = {
    op<exchange<u32>>("swap", "wrxchg", "b32"),               op<exchange<u64>>("swap_x2", "wrxchg", "b64"),
    op<compare_exchange<u32>>("cmpswap", "cmpst", "b32"),     op<compare_exchange<u64>>("cmpswap_x2", "cmpst", "b64"),
    op<wrapping_add<u32>>("add", "add", "u32"),               op<wrapping_add<u64>>("add_x2", "add", "u64"),
    op<wrapping_sub<u32>>("sub", "sub", "u32"),               op<wrapping_sub<u64>>("sub_x2", "sub", "u64"),
    op<increment<u32>>("inc", "inc", "u32"),                  op<increment<u64>>("inc_x2", "inc", "u64"),
    op<decrement<u32>>("dec", "dec", "u32"),                  op<decrement<u64>>("dec_x2", "dec", "u64"),
    op<min<i32>>("smin", "min", "i32"),                       op<min<i64>>("smin_x2", "min", "i64"),
    op<min<u32>>("umin", "min", "u32"),                       op<min<u64>>("umin_x2", "min", "u64"),
    op<max<i32>>("smax", "max", "i32"),                       op<max<i64>>("smax_x2", "max", "i64"),
    op<max<u32>>("umax", "max", "u32"),                       op<max<u64>>("umax_x2", "max", "u64"),
    op<bit_and<u32>>("and", "and", "b32"),                    op<bit_and<u64>>("and_x2", "and", "b64"),
    op<bit_or<u32>>("or", "or", "b32"),                       op<bit_or<u64>>("or_x2", "or", "b64"),
    op<bit_xor<u32>>("xor", "xor", "b32"),                    op<bit_xor<u64>>("xor_x2", "xor", "b64"),
    op<reverse_sub<u32>>("", "rsub", "u32"),                  op<reverse_sub<u64>>("", "rsub", "u64"),
    op<masked_or<u32>>("", "mskor", "b32"),                   op<masked_or<u64>>("", "mskor", "b64"),
    op<wrap>("", "wrap", "b32"),                              op<conditional_exchange>("", "condxchg32", "b64"),

    op<compare_exchange<f32>>("", "cmpst", "f32"),            op<compare_exchange<f64>>("", "cmpst", "f64"),
    op<memory_min<f32>>("", "min", "f32"),                    op<memory_min<f64>>("min_f64", "min", "f64"),
    op<memory_max<f32>>("", "max", "f32"),                    op<memory_max<f64>>("max_f64", "max", "f64"),
    op<lane::fadd<f32>>("", "add", "f32"),                    op<lane::fadd<f64>>("add_f64", "add", "f64"),
    op<flushing_add>("add_f32"),                              op<add_f16_pairs>("pk_add_f16"),
};
// clang-format on

void emit_atomic(Emitter& out, Handler run, u32 bytes, const Address& address, u32 operands, u32 dst) {
  emit_access(out, run, address, dst, bytes).src[2] = operands;
}

// DS keeps two operands apart, and its compare-and-store has them the other way round.
u32 operand_rows(Emitter& out, const Atomic& atomic) {
  const std::array<Operand, 3>& data = out.instruction().src;
  if (!data[1]) return out.row_of(data[0]);
  const u32 each = atomic.bytes / 4, rows = out.temporary_rows(2 * each);
  const u32 reversed = atomic.lds_name == "cmpst";
  for (u32 i = 0; i < 2 * each; ++i)
    out.copy_to_row(rows + i * kRowBytes, Source::in_row(out.row_of(data[i / each ^ reversed])).dword(i % each));
  return rows;
}

void lower_vector_atomic(Emitter& out, const Atomic& atomic) {
  const Instruction& instruction = out.instruction();
  const Address address = address_of(out);
  if (instruction.dst && address.space != Space::kLds) emit_poll(out);
  emit_atomic(out, atomic.run, atomic.bytes, address, operand_rows(out, atomic),
              instruction.dst ? out.row_of(instruction.dst) : kSpareRow);
}

void lower_scalar_atomic(Emitter& out, const Atomic& atomic) {
  const Instruction& instruction = out.instruction();
  if (instruction.dst) emit_poll(out);
  in_first_lane(out, [&] {
    const Address address = address_of(out);
    const u32 data = scalars_to_rows(out, instruction.src[0]);
    emit_atomic(out, atomic.run, atomic.bytes, address, data, data);
    Operand returned = instruction.dst;
    returned.dwords = std::min<u8>(returned.dwords, atomic.bytes / 4);
    rows_to_scalars(out, data, returned);
  });
}

template <typename T>
void lower_exchange_pair(Emitter& out, u32 stride) {
  constexpr u32 kRows = sizeof(T) / 4;
  const Instruction& instruction = out.instruction();
  const std::array<Address, 2> addresses = paired_addresses(out, stride * sizeof(T));
  const u32 old = out.temporary_rows(2 * kRows);
  for (u32 i = 0; i < 2; ++i)
    emit_atomic(out, AtomicDriver<exchange<T>>::run, sizeof(T), addresses[i], out.row_of(instruction.src[i]),
                old + i * kRows * kRowBytes);
  for (u32 i = 0; i < 2 * kRows; ++i)
    out.copy_to_row(out.row_of(instruction.dst) + i * kRowBytes, Source::in_row(old).dword(i));
}

// Adds or takes the number of active lanes, and gives each of them the old count.
template <i32 kSign>
WAVETANK_HANDLER void count_lanes(Wave& wave, const Step* step) {
  const u32 address = ((wave.scalars[kM0] & 0xffff) + step->control) & ~3u;
  u32 unused = 0;
  u32& counter = address < wave.lds_bytes ? *reinterpret_cast<u32*>(wave.lds + address) : unused;
  for (const u32 lane : LanesOf(wave.exec())) wave.row(step->dst)[lane] = counter;
  counter += kSign * std::popcount(wave.exec());
  WAVETANK_NEXT(wave, step);
}

template <i32 kSign>
void lower_count(Emitter& out) {
  emit_access(out, count_lanes<kSign>, address_of(out), out.row_of(out.instruction().dst), 4);
}

}  // namespace

void add_atomic_rules(Rules& rules) {
  for (const Atomic& atomic : kAtomics) {
    const Rule vector = [&atomic](Emitter& out) { lower_vector_atomic(out, atomic); };
    if (!atomic.lds_name.empty())
      for (const std::string_view form : {"", "_rtn"})
        rules[fmt::format("ds_{}{}_{}", atomic.lds_name, form, atomic.lds_type)] = vector;
    if (atomic.name.empty()) continue;
    for (const std::string_view space : {"flat", "global", "buffer"})
      rules[fmt::format("{}_atomic_{}", space, atomic.name)] = vector;
    for (const std::string_view space : {"s", "s_buffer"})
      rules[fmt::format("{}_atomic_{}", space, atomic.name)] = [&atomic](Emitter& out) {
        lower_scalar_atomic(out, atomic);
      };
  }

  rules["ds_wrxchg2_rtn_b32"] = [](Emitter& out) { lower_exchange_pair<u32>(out, 1); };
  rules["ds_wrxchg2_rtn_b64"] = [](Emitter& out) { lower_exchange_pair<u64>(out, 1); };
  rules["ds_wrxchg2st64_rtn_b32"] = [](Emitter& out) { lower_exchange_pair<u32>(out, 64); };
  rules["ds_wrxchg2st64_rtn_b64"] = [](Emitter& out) { lower_exchange_pair<u64>(out, 64); };
  rules["ds_append"] = lower_count<1>;
  rules["ds_consume"] = lower_count<-1>;
}

}  // namespace wavetank
