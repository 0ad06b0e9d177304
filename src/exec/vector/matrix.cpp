// Runs a MatrixPlan. Every host adds the same products in the same order, and so gets the same bits.
#include "exec/host_mode.h"
#include "exec/matrix_plan.h"
#include "exec/vector/families.h"
#include "semantics/small_float.h"

WAVETANK_BEGIN_HOST
namespace {

using enum MatrixElement;

template <typename T>
using Line = Vector<T, kStripLanes>;
using Words = Line<u32>;
template <typename T>
using Tile = std::array<Line<T>, kTileRows>;

template <typename To, typename From>
Line<To> convert(From line) {
  return __builtin_convertvector(line, Line<To>);
}

template <typename To, typename From>
Line<To> reinterpret(From line) {
  return __builtin_bit_cast(Line<To>, line);
}

template <typename Function>
Line<f32> each_element(Words codes, Function function) {
  const auto in = __builtin_bit_cast(std::array<u32, kStripLanes>, codes);
  std::array<f32, kStripLanes> out;
#pragma clang loop vectorize(enable) unroll(disable)
  for (u32 i = 0; i < kStripLanes; ++i) out[i] = function(in[i]);
  return reinterpret<f32>(out);
}

constexpr lane::SmallFormat format_of(MatrixElement element) {
  using namespace lane;
  constexpr std::pair<MatrixElement, SmallFormat> kFormats[] = {
      {kFp8, kFp8Format}, {kBf8, kBf8Format}, {kFp8Fnuz, kFp8FnuzFormat}, {kBf8Fnuz, kBf8FnuzFormat},
      {kFp6, kFp6Format}, {kBf6, kBf6Format}, {kFp4, kFp4Format},         {kE5m3, kE5m3Format}};
  for (const auto& [with, format] : kFormats)
    if (with == element) return format;
  return {};
}

// Sums of small integers are exact in f32, so they take the same path as floats. An i32 and a position keep their bits.
template <MatrixElement kElement>
Line<f32> widen(Words codes) {
  constexpr u32 kAbove = 32 - width_of(kElement);
  if constexpr (kElement == kF32 || kElement == kI32 || kElement == kPosition) {
    return reinterpret<f32>(codes << kAbove >> kAbove);
  } else if constexpr (kElement == kF16) {
    return convert<f32>(reinterpret<f16>(convert<u16>(codes)));
  } else if constexpr (kElement == kBf16) {
    return reinterpret<f32>(codes << kAbove);
  } else if constexpr (kElement == kI8 || kElement == kI4) {
    return convert<f32>(reinterpret<i32>(codes << kAbove) >> kAbove);
  } else if constexpr (kElement == kU8 || kElement == kU4) {
    return convert<f32>(reinterpret<i32>(codes << kAbove >> kAbove));
  } else if constexpr (kElement == kE8m0) {
    return each_element(codes, [](u32 code) { return lane::decode_e8m0(code); });
  } else {
    static constexpr lane::SmallFormat kFormat = format_of(kElement);
    return each_element(codes, [](u32 code) { return lane::decode(kFormat, code); });
  }
}

template <MatrixElement kElement>
void read_strips(const u8* rows, std::span<const Strip> strips, Line<f32>* to) {
  constexpr u32 kWidth = width_of(kElement);
  for (const Strip strip : strips) {
    Words codes = load<Words>(rows + strip.offset);
    if (kWidth < 32) codes >>= strip.shift;
    if (32 % kWidth != 0 && strip.shift + kWidth > 32)
      codes |= load<Words>(rows + strip.offset + kRowBytes) << (32 - strip.shift);
    *to++ = widen<kElement>(codes);
  }
}

const u8* rows_of(Wave& wave, const MatrixOperand& operand) {
  if (operand.row == kSpareRow) {
    const u64 value = wave.scalar<u64>(operand.slot) | operand.constant;
    store(wave.row(kSpareRow), Words(value));
    store(wave.row(kSpareRow + kRowBytes), Words(value >> 32));
  }
  return wave.rows.data() + operand.row;
}

template <typename T>
void negate(const MatrixOperand& operand, Line<T>* lines) {
  for (size_t parity = 0; parity < 2; ++parity)
    for (size_t i = parity; operand.negated[parity] && i < operand.strips.size(); i += 2) lines[i] = -lines[i];
}

// Volatile keeps the compiler from using masked stores, which some hosts take many cycles over.
[[gnu::noinline]] void flush(std::span<Line<f32>> lines, f32 below) {
  for (volatile Line<f32>& place : lines) {
    const Line<f32> line = place;
    place = __builtin_elementwise_abs(line) < below ? Line<f32>(0) : line;
  }
}

[[gnu::noinline]] void read(Wave& wave, const MatrixOperand& operand, Line<f32>* to) {
  // By MatrixElement, from the one after kF64.
  static constexpr auto kReaders = []<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return std::array{read_strips<MatrixElement(kIndex + 1)>...};
  }(std::make_index_sequence<size_t(kPosition)>{});
  kReaders[size_t(operand.element) - 1](rows_of(wave, operand), operand.strips, to);

  const std::span lines(to, operand.strips.size());
  if (operand.cleared_bits != 0)
    for (Line<f32>& line : lines) line = reinterpret<f32>(reinterpret<u32>(line) & ~operand.cleared_bits);
  if (operand.flushed_below != 0) flush(lines, operand.flushed_below);
  negate<f32>(operand, to);
}

[[gnu::noinline]] void read(Wave& wave, const MatrixOperand& operand, Line<f64>* to) {
  const u8* const rows = rows_of(wave, operand);
  for (size_t i = 0; const Strip strip : operand.strips) {
    const Words low = load<Words>(rows + strip.offset), high = load<Words>(rows + strip.offset + kRowBytes);
    to[i++] = reinterpret<f64>(convert<u64>(high) << 32 | convert<u64>(low));
  }
  negate<f64>(operand, to);
}

// Which NaN an instruction of the host passes on depends on the order in which the compiler wrote its operands.
template <typename T>
Line<T> with_one_nan(Line<T> line) {
  return line != line ? Line<T>(from_bits<T>(lane::FloatFormat<T>::kInvalid)) : line;
}

Line<f16> round_to_f16(Line<f32> line, Mode mode) {
  constexpr f32 kLargest = lane::decode(lane::kF16Format, lane::kF16Format.largest());
  if (mode.saturates()) [[unlikely]] {
    const Line<f32> size = __builtin_elementwise_abs(line);
    const auto overflows = (size > kLargest) & (size < __builtin_inff());
    line = overflows ? __builtin_elementwise_copysign(Line<f32>(kLargest), line) : line;
  }
  return convert<f16>(line);
}

void write_bits(u8* to, Strip strip, Words bits, u32 width) {
  if (width < 32 || strip.quads != Strip::kAllQuads) {
    const Words in_quads = 0 - (Words(strip.quads) >> lane_numbers<kStripLanes>() / 4 & 1);
    const Words written = in_quads & (~0u >> (32 - width) << strip.shift);
    bits = (bits << strip.shift & written) | (load<Words>(to) & ~written);
  }
  store(to, bits);
}

[[gnu::noinline]] void write(Wave& wave, const MatrixOperand& operand, const Line<f32>* from) {
  u8* const rows = wave.rows.data() + operand.row;
  const MatrixElement element = operand.element;
  const Mode mode = wave.mode;
  for (const Strip strip : operand.strips) {
    const Line<f32> line = element == kI32 ? *from++ : with_one_nan<f32>(*from++);
    Words bits = reinterpret<u32>(line);
    if (element == kF16) bits = convert<u32>(reinterpret<u16>(round_to_f16(line, mode)));
    if (element == kBf16)
      bits = reinterpret<u32>(each_element(bits, [&](u32 value) {
        return from_bits<f32>(lane::round_to_bf16(from_bits<f32>(value), mode.saturates()).bits);
      }));
    write_bits(rows + strip.offset, strip, bits, element == kF16 || element == kBf16 ? 16 : 32);
  }
}

[[gnu::noinline]] void write(Wave& wave, const MatrixOperand& operand, const Line<f64>* from) {
  u8* const rows = wave.rows.data() + operand.row;
  for (const Strip strip : operand.strips) {
    const Line<u64> bits = reinterpret<u64>(with_one_nan<f64>(*from++));
    write_bits(rows + strip.offset, strip, convert<u32>(bits), 32);
    write_bits(rows + strip.offset + kRowBytes, strip, convert<u32>(bits >> 32), 32);
  }
}

// All sources are read before D is written, so D may overlap any of them.
template <typename T>
struct Widened {
  using Lines = std::array<Line<T>, MatrixOperand::kMostStrips>;

  Lines a, b, c, positions;
  std::array<std::array<Line<T>, MatrixOperand::kMostScales>, 2> scales;
};

// The factors of the products that one tile sums.
template <typename T, bool kSparse = false>
class Factors {
 public:
  Factors(const Widened<T>& all, const MatrixTile& tile) : all_(all), tile_(tile) {}

  Line<T> left(u32 row, size_t k) const { return element<T>(all_.a, row, k); }
  Line<T> right(u32 row, size_t k) const {
    return all_.b[tile_.b_panel + (kSparse ? k / 2 * 4 + element<u32>(all_.positions, row, k) : k)];
  }
  Line<T> product(u32 row, size_t k) const { return left(row, k) * right(row, k); }

  [[gnu::always_inline]] void add_products(size_t k, Tile<T>& sums) const {
#pragma unroll
    for (u32 row = 0; row < kTileRows; ++row)
      sums[row] = __builtin_elementwise_fma(left(row, k), right(row, k), sums[row]);
  }

 private:
  template <typename Element>
  Element element(const typename Widened<T>::Lines& lines, u32 row, size_t k) const {
    return reinterpret_cast<const Element*>(&lines[k])[tile_.a_rows[row]];
  }

  const Widened<T>& all_;
  const MatrixTile tile_;
};

template <typename T>
[[gnu::noinline]] void sum_fused(const MatrixPlan& plan, Widened<T>& all) {
  for (Line<T>* results = all.c.data(); const MatrixTile& tile : plan.tiles) {
    const Factors<T> factors(all, tile);
    Tile<T> sums = load<Tile<T>>(results);
    for (size_t k = 0; k < plan.depth; ++k) factors.add_products(k, sums);
    store(std::exchange(results, results + kTileRows), sums);
  }
}

[[gnu::noinline]] void sum_pairwise(const MatrixPlan& plan, Widened<f32>& all) {
  const size_t depth = plan.depth, step = plan.step;
  for (Line<f32>* results = all.c.data(); const MatrixTile& tile : plan.tiles) {
    const Factors<f32> factors(all, tile);
    const auto pair = [&](u32 row, size_t k) { return factors.product(row, k) + factors.product(row, k + 1); };
    Tile<f32> sums = load<Tile<f32>>(results);
    for (Line<f32>& sum : sums) sum += 0;  // No result is -0 unless it was flushed.
    for (size_t k = 0; step == 2 && k < depth; k += 2)
#pragma unroll
      for (u32 row = 0; row < kTileRows; ++row) sums[row] += pair(row, k);
    for (size_t k = 0; step == 4 && k < depth; k += 4)
#pragma unroll
      for (u32 row = 0; row < kTileRows; ++row) sums[row] += pair(row, k) + pair(row, k + 2);
    store(std::exchange(results, results + kTileRows), sums);
  }
}

template <MatrixSum kSum>
Line<f32> accumulate(Line<f32> before, Line<f32> sum, Mode mode) {
  using enum MatrixSum;
  if constexpr (kSum == kWrapped)
    return reinterpret<f32>(reinterpret<u32>(before) + reinterpret<u32>(convert<i32>(sum)));
  if constexpr (kSum == kSaturated)
    return reinterpret<f32>(__builtin_elementwise_add_sat(reinterpret<i32>(before), convert<i32>(sum)));
  if constexpr (kSum == kRoundedToF16) return convert<f32>(round_to_f16(before + sum, mode));
  if constexpr (kSum == kTruncatedToBf16) return reinterpret<f32>(reinterpret<u32>(before + sum) & 0xffff'0000);
  return before + sum;
}

// In f64, because one scale alone may take the sum beyond the range of f32.
Line<f32> accumulate_scaled(Line<f32> before, Line<f32> sum, f32 a_scale, Line<f32> b_scales) {
  return convert<f32>(convert<f64>(before) + convert<f64>(sum) * f64(a_scale) * convert<f64>(b_scales));
}

template <MatrixSum kSum, bool kSparse>
void sum_in_steps(const MatrixPlan& plan, Widened<f32>& all, Mode mode) {
  const size_t depth = plan.depth, step = plan.step;
  // The sums of a step take up the host's registers. Volatile keeps the results from being spilled as well as stored.
  for (volatile Line<f32>* results = all.c.data(); const MatrixTile& tile : plan.tiles) {
    const Factors<f32, kSparse> factors(all, tile);
    for (size_t k = 0; k < depth;) {
      const size_t first = k;
      Tile<f32> sums{};
#pragma nounroll
      do {
        factors.add_products(k++, sums);
        factors.add_products(k++, sums);
      } while (k < first + step);

#pragma unroll
      for (u32 row = 0; row < kTileRows; ++row) {
        if constexpr (kSum == MatrixSum::kScaled) {
          const u32 a_panel = tile.a_rows[row] / kStripLanes, a_lane = tile.a_rows[row] % kStripLanes;
          results[row] =
              accumulate_scaled(results[row], sums[row], all.scales[0][u32(a_panel + first) / u32(step)][a_lane],
                                all.scales[1][u32(tile.b_panel + first) / u32(step)]);
        } else {
          results[row] = accumulate<kSum>(results[row], sums[row], mode);
        }
      }
    }
    results += kTileRows;
  }
}

template <bool kSparse>
void sum_in_steps(const MatrixPlan& plan, Widened<f32>& all, Mode mode) {
  using enum MatrixSum;
  // By MatrixSum, from kRounded. No sparse product is scaled.
  static constexpr std::array kSums = {sum_in_steps<kRounded, kSparse>,         sum_in_steps<kRoundedToF16, kSparse>,
                                       sum_in_steps<kTruncatedToBf16, kSparse>, sum_in_steps<kScaled, false>,
                                       sum_in_steps<kWrapped, kSparse>,         sum_in_steps<kSaturated, kSparse>};
  kSums[size_t(plan.sum) - size_t(kRounded)](plan, all, mode);
}

void sum_products(Wave& wave, const MatrixPlan& plan, Widened<f32>& all) {
  if (plan.flushes_by_mode && !wave.mode.keeps_denormal_inputs(Precision::kSingle)) {
    flush({all.a.data(), plan.a.strips.size()}, std::numeric_limits<f32>::min());
    flush({all.b.data(), plan.b.strips.size()}, std::numeric_limits<f32>::min());
  }
  if (plan.sum == MatrixSum::kFused) return sum_fused(plan, all);
  if (plan.sum == MatrixSum::kPairwise) return sum_pairwise(plan, all);
  if (plan.sum == MatrixSum::kScaled)
    for (size_t i = 0; i < plan.scales.size(); ++i) read(wave, plan.scales[i], all.scales[i].data());
  if (plan.positions.strips.empty()) return sum_in_steps<false>(plan, all, wave.mode);
  read(wave, plan.positions, all.positions.data());
  sum_in_steps<true>(plan, all, wave.mode);
}

template <typename T>
[[gnu::noinline]] void multiply(Wave& wave, const MatrixPlan& plan) {
  Widened<T> all;
  read(wave, plan.a, all.a.data());
  read(wave, plan.b, all.b.data());
  read(wave, plan.c, all.c.data());
  if constexpr (std::is_same_v<T, f64>) {
    sum_fused(plan, all);
  } else {
    sum_products(wave, plan, all);
  }
  write(wave, plan.d, all.c.data());
}

WAVETANK_HANDLER void multiply_matrices(Wave& wave, const Step* step) {
  const MatrixPlan& plan = *step->pointer<MatrixPlan>();
  // A Mode of zero rounds to nearest and flushes.
  switch_host_mode(wave.host_mode, plan.flushes ? host_mode_for({}, Precision::kSingle) : kDefaultHostMode);
  plan.a.element == kF64 ? multiply<f64>(wave, plan) : multiply<f32>(wave, plan);
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_matrix(HostHandlers& handlers) { handlers.multiply_matrices = multiply_matrices; }

WAVETANK_END_HOST
