// Turns a function of one lane into a handler for a whole wave.
//
// The handler takes a chunk of each source into small arrays, and calls the function in a loop of exactly one vector's
// length. The compiler vectorises that loop, and the arrays melt away. Three things keep it free of branches:
//   - A scalar source is spread over one chunk, which is then read with a stride of zero.
//   - Every lane is computed. Under a partial EXEC the result goes to a spare row, and is merged afterwards.
//   - A 64-bit value lives in two rows. Interleaving them by quads leaves the lanes out of order, which does not matter
//     as long as all operands are treated alike and the result is taken apart in the same way.
#pragma once

#include "exec/host_handlers.h"
#include "exec/host_mode.h"
#include "exec/lane_description.h"
#include "exec/vector/host.h"
#include "semantics/float_format.h"

WAVETANK_BEGIN_HOST

struct DriverOptions {
  bool modified = false;  // Apply neg and abs.
  bool packed = false;    // Each dword is two lanes of 16 bits.
  bool serial = false;    // The function cannot be vectorised.
  bool modeless = false;  // The host rounds to nearest and keeps denormals, whatever the wave's mode.
};

template <auto kLane, DriverOptions kOptions, typename Function = decltype(kLane)>
class Driver;

template <auto kLane, DriverOptions kOptions, typename Result, typename... Parameters>
class Driver<kLane, kOptions, Result (*)(Parameters...)> {
 public:
  WAVETANK_HANDLER static void run(Wave& wave, const Step* step) {
    if constexpr (kSignature.any(is_float) || kOptions.modeless)
      switch_host_mode(wave.host_mode,
                       kOptions.modeless ? kDefaultHostMode : wave.wanted_host_mode[size_t(kPrecision)]);

    u8* const rows = wave.rows.data();
    const u64 scalar = wave.scalar_source<std::conditional_t<kWide, u64, u32>>(step, 0);
    store(rows, Chunk(scalar));
    if constexpr (kWide) store(rows + kRowBytes, Chunk(scalar >> 32));

    // The second constant has the lanes that may be overwritten although they are inactive.
    const bool partial = (wave.exec() | step->constant[1]) != wave.all_lanes;
    const u32 dst = step->dst;
    Operands operands{.dst = rows + (partial ? kSpareRow : dst), .mode = wave.mode, .control = u32(step->control)};
    for (u32 i = 0; i < kSignature.source_count; ++i) operands.src[i] = source(rows, step, i);

    size_t half = 0;
#pragma nounroll
    do {
      // Left to itself the compiler works out every chunk's address before the loop, and runs out of registers.
      asm("" : "+r"(half), "+r"(operands.dst));
      for (u32 i = 0; i < kSignature.source_count; ++i)
        asm("" : "+r"(operands.src[i].at), "+r"(operands.src[i].stride));

      const u32 active = wave.scalars[kExec + half];
      u32 flags = 0;
      if (active != 0) [[likely]]
        flags = run_half(operands, half, kSignature.reads_flag ? wave.scalars[step->mask_src + half] : 0);
      // A comparison's control inverts it.
      if constexpr (kSignature.writes_flag) wave.scalars[step->mask_dst + half] = (flags ^ step->control) & active;
      operands.dst += kHalfBytes;
      for (Source& next : operands.src) next.at += next.stride * (kHalfLanes / kChunkLanes);
    } while (++half * kHalfLanes < wave.lanes);

    if constexpr (kSignature.result != Type::kNone) {
      constexpr u32 kRows = is_wide(kSignature.result) ? 2 : 1;
      if (partial) WAVETANK_CONTINUE_IN(merge_spare_rows<kRows>, wave, step);
    }
    WAVETANK_NEXT(wave, step);
  }

 private:
  static constexpr Signature kSignature = signature_of(kLane);
  static constexpr bool kWide = kSignature.any(is_wide);
  static constexpr Precision kPrecision = kSignature.precision();

  // One lane's share of a chunk.
  using Cell = std::conditional_t<kWide, u64, std::conditional_t<kOptions.packed, u16, u32>>;
  static constexpr u32 kCellCount = kOptions.packed ? 2 * kChunkLanes : kChunkLanes;
  using Cells = std::array<Cell, kCellCount>;

  struct Source {
    const u8* at = nullptr;
    size_t stride = 0;
    u32 keep = 0, flip = 0;
  };

  struct Operands {
    u8* dst;
    std::array<Source, 3> src{};
    Mode mode;
    u32 control;
  };

  [[gnu::always_inline]] static Source source(const u8* rows, const Step* step, u32 index) {
    const u32 sign = is_half(kSignature.sources[index]) ? 0x8000 : 0x8000'0000;
    const u32 modifiers = step->modifiers >> 2 * index;
    return {rows + step->src[index], step->src[index] < kZeroRow ? 0 : kChunkBytes,
            modifiers & kAbsoluteSource ? ~sign : ~0u, modifiers & kNegateSource ? sign : 0};
  }

  [[gnu::always_inline]] static Cells to_cells(Chunk low, Chunk high) {
    if constexpr (kWide) {
      return __builtin_bit_cast(Cells, interleave(low, high));
    } else {
      return __builtin_bit_cast(Cells, low);
    }
  }

  [[gnu::always_inline]] static ChunkPair to_chunks(const Cells& cells) {
    if constexpr (kWide) {
      return deinterleave(load<Chunk>(cells.data()), load<Chunk>(cells.data() + kCellCount / 2));
    } else {
      return {load<Chunk>(cells.data())};
    }
  }

  template <u32 kIndex>
  [[gnu::always_inline]] static Cells read(const Operands& operands, u32 chunk) {
    constexpr Type kType = kSignature.sources[kIndex];
    if constexpr (kType == Type::kNone) return {};
    const Source& from = operands.src[kIndex];
    const u8* at = from.at + chunk * from.stride;
    Chunk low = load<Chunk>(at), high = is_wide(kType) ? load<Chunk>(at + kRowBytes) : Chunk(0);
    if constexpr (kOptions.modified && is_float(kType)) {
      Chunk& with_sign = is_wide(kType) ? high : low;
      with_sign = (with_sign & from.keep) ^ from.flip;
    }
    return to_cells(low, high);
  }

  // What the lane function is called with, and what it gives, for one chunk.
  struct Work {
    std::array<Cells, 3> sources;
    Cells flags_in, lanes, results, flags_out;
  };

  template <typename Parameter, size_t kPosition>
  [[gnu::always_inline]] static Parameter argument(const Operands& operands, const Work& work, u32 cell) {
    if constexpr (std::is_same_v<Parameter, Mode>) {
      return operands.mode;
    } else if constexpr (std::is_same_v<Parameter, Control>) {
      return {operands.control};
    } else if constexpr (std::is_same_v<Parameter, LaneIndex>) {
      return {u32(work.lanes[cell])};
    } else if constexpr (std::is_same_v<Parameter, bool>) {
      return work.flags_in[cell] != 0;
    } else {
      constexpr unsigned kSource = source_index<Parameters...>(kPosition);
      return lane::read_register<Parameter>(work.sources[kSource][cell], operands.mode);
    }
  }

  template <size_t... kPosition>
  [[gnu::always_inline]] static void run_cell(const Operands& operands, Work& work, u32 cell,
                                              std::index_sequence<kPosition...> /*positions*/) {
    const Result result = kLane(argument<Parameters, kPosition>(operands, work, cell)...);
    if constexpr (std::is_same_v<Result, bool>) {
      work.flags_out[cell] = -Cell{result};
    } else if constexpr (kSignature.writes_flag) {
      work.results[cell] = bits_of(result.value);
      work.flags_out[cell] = -Cell{result.flag};
    } else {
      work.results[cell] = lane::register_bits(result, operands.mode);
    }
  }

  // Returns the flags.
  [[gnu::always_inline]] static u32 run_half(const Operands& operands, u32 half, u32 flags_in) {
    constexpr bool kUnrolled = kChunkBytes > 16 && !kOptions.serial;
    u32 flags_out = 0;
#pragma clang loop unroll_count(kUnrolled ? kHalfLanes / kChunkLanes : 1)
    for (u32 chunk = 0; chunk < kHalfLanes / kChunkLanes; ++chunk) {
      const u32 first = chunk * kChunkLanes;
      const Chunk flags = Chunk(flags_of(flags_in, first));
      Work work{.sources = {read<0>(operands, chunk), read<1>(operands, chunk), read<2>(operands, chunk)},
                .flags_in = to_cells(flags, flags),
                .lanes = to_cells(lane_numbers<kChunkLanes>() + (half * kHalfLanes + first), 0)};
#pragma clang loop vectorize_width(kOptions.serial ? 1 : kCellCount) interleave_count(1) unroll(disable)
      for (u32 cell = 0; cell < kCellCount; ++cell)
        run_cell(operands, work, cell, std::index_sequence_for<Parameters...>{});

      const ChunkPair result = to_chunks(work.results);
      if constexpr (kSignature.result != Type::kNone) store(operands.dst + first * 4, result[0]);
      if constexpr (is_wide(kSignature.result)) store(operands.dst + first * 4 + kRowBytes, result[1]);
      if constexpr (kSignature.writes_flag) flags_out |= mask_of(ChunkFlags(to_chunks(work.flags_out)[0])) << first;
    }
    return flags_out;
  }
};

using enum VectorOperation::Trait;

template <auto kLane, DriverOptions kOptions>
WAVETANK_HANDLER void describe(Wave& /*wave*/, const Step* /*step*/) {
  LaneDescription<kLane>::describe({.packed = kOptions.packed, .modeless = kOptions.modeless});
}

template <auto kLane, DriverOptions kOptions>
constexpr Handler handler_of() {
  if constexpr (kDescribesLanes) {
    return describe<kLane, kOptions>;
  } else {
    return Driver<kLane, kOptions>::run;
  }
}

// A row of an operation table. neg and abs take a step of their own.
template <auto kLane, DriverOptions kOptions = DriverOptions{}>
constexpr VectorOperation op(std::string_view name, u8 traits = 0) {
  return {name, signature_of(kLane), handler_of<kLane, kOptions>(), nullptr, traits};
}

// For operations that compilers often give neg or abs: a second handler applies them on the way.
template <auto kLane>
constexpr VectorOperation signed_op(std::string_view name, u8 traits = 0) {
  VectorOperation operation = op<kLane>(name, traits);
  operation.run_modified = handler_of<kLane, DriverOptions{.modified = true}>();
  return operation;
}

template <auto kLane>
constexpr VectorOperation packed_op(std::string_view name, u8 traits = 0) {
  return op<kLane, DriverOptions{.packed = true}>(name, traits | kPacked);
}

template <auto kLane>
constexpr VectorOperation serial_op(std::string_view name) {
  return op<kLane, DriverOptions{.serial = true}>(name);
}

WAVETANK_END_HOST
