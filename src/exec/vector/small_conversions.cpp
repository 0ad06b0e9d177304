// One handler serves the hundred conversions of small formats. It takes the formats as data, and works on one element
// of 32 lanes at a time.
#include "base/bits.h"
#include "exec/host_mode.h"
#include "exec/small_conversion.h"
#include "exec/vector/families.h"
#include "semantics/bitwise.h"

WAVETANK_BEGIN_HOST
namespace {

using namespace lane;

template <typename T>
using HalfWave = std::array<T, kHalfLanes>;

template <typename Body>
void for_lanes(Body body) {
#pragma clang loop vectorize_width(kChunkLanes) interleave_count(1) unroll(disable)
  for (u32 lane = 0; lane < kHalfLanes; ++lane) body(lane);
}

class HalfWaveConverter {
 public:
  HalfWaveConverter(Wave& wave, const SmallConversion& conversion, u32 half)
      : wave_(wave), conversion_(conversion), half_(half) {}

  // Reads all sources before it writes, since the result may overlap them.
  void run(u32 dst) {
    const SmallConversion::Side to = conversion_.to;
    const u32 width = to.format.width(), bits = conversion_.count * width;
    // The extra row takes what the last element spills, which is nothing.
    std::array<HalfWave<u32>, SmallConversion::kMostElements + 1> results;
    results[0] = read(dst);
    const u32 kept = ~u32(low_bits(bits) << to.first_bit);
    for_lanes([&](u32 lane) { results[0][lane] &= kept; });

    if (conversion_.scales) read_scales();
    if (conversion_.seed_row) seeds_ = read(*conversion_.seed_row);
    for (u32 index = 0; index < conversion_.count; ++index) {
      const HalfWave<u32> codes = encoded(scaled_element(index));
      const u32 at = to.first_bit + index * width, shift = at % 32;
      HalfWave<u32>& low = results[at / 32];
      HalfWave<u32>& high = results[at / 32 + 1];
      for_lanes([&](u32 lane) {
        low[lane] |= codes[lane] << shift;
        high[lane] = codes[lane] >> 1 >> (31 - shift);
      });
    }

    const u32 active = wave_.scalars[kExec + half_];
    for (u32 row = 0; row * 32 < bits; ++row) {
      u32* const into = wave_.row(dst + row * kRowBytes) + half_ * kHalfLanes;
      for (u32 lane = 0; lane < kHalfLanes; lane += kChunkLanes)
        store(into + lane, flags_of(active, lane) ? load<Chunk>(&results[row][lane]) : load<Chunk>(into + lane));
    }
  }

 private:
  HalfWave<u32> read(u32 row) const { return load<HalfWave<u32>>(wave_.row(row) + half_ * kHalfLanes); }

  void read_scales() {
    const SmallConversion::Scales from = *conversion_.scales;
    HalfWave<u32> registers = read(from.row);
    if (from.first_lane) std::memcpy(&registers[16 - *from.first_lane], &registers[*from.first_lane], 16 * sizeof(u32));
    const bool narrows = conversion_.to.format.width() < conversion_.from.format.width();
    for_lanes([&](u32 lane) {
      const u8 scale = registers[lane] >> (lane < 16 ? from.first_bit[0] : from.first_bit[1]);
      factors_[lane] = decode_e8m0(narrows ? reciprocal_e8m0(scale) : scale);
    });
  }

  HalfWave<f32> scaled_element(u32 index) const {
    const SmallFormat format = conversion_.from.format;
    const SmallConversion::Input input = conversion_.inputs[index % conversion_.input_count];
    const u32 at = conversion_.from.first_bit + index / conversion_.input_count * format.width();
    const u32 row = input.row + at / 32 * kRowBytes, shift = at % 32;
    const HalfWave<u32> low = read(row), high = read(shift + format.width() > 32 ? row + kRowBytes : row);
    const u32 keep = input.abs ? ~format.sign_bit() : ~0u, flip = input.neg ? format.sign_bit() : 0;

    HalfWave<f32> values;
    for_lanes([&](u32 lane) { values[lane] = decode(format, (alignbit(high[lane], low[lane], shift) & keep) ^ flip); });
    if (conversion_.scales) {
      const bool for_f32 = conversion_.to.format == kF32Format;
      for_lanes([&](u32 lane) { values[lane] = scaled(values[lane], factors_[lane], for_f32); });
    }
    return values;
  }

  HalfWave<u32> encoded(const HalfWave<f32>& values) {
    const SmallFormat format = conversion_.to.format;
    const bool saturate = wave_.mode.saturates();
    if (format == kF32Format) return std::bit_cast<HalfWave<u32>>(values);
    HalfWave<u32> codes;
    if (conversion_.seed_row) {
      for_lanes([&](u32 lane) {
        codes[lane] = encode_stochastic(format, values[lane], seeds_[lane], saturate);
        seeds_[lane] = next_random(seeds_[lane]);
      });
    } else {
      for_lanes([&](u32 lane) { codes[lane] = encode(format, values[lane], saturate); });
    }
    return codes;
  }

  Wave& wave_;
  const SmallConversion& conversion_;
  u32 half_;
  HalfWave<f32> factors_{};
  HalfWave<u32> seeds_{};
};

WAVETANK_HANDLER void convert_small(Wave& wave, const Step* step) {
  switch_host_mode(wave.host_mode, kDefaultHostMode);
  for (u32 half = 0; half * kHalfLanes < wave.lanes; ++half)
    if (wave.scalars[kExec + half] != 0)
      HalfWaveConverter(wave, *step->pointer<SmallConversion>(), half).run(step->dst);
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_small_conversions(HostHandlers& handlers) { handlers.convert_small = convert_small; }

WAVETANK_END_HOST
