#include "lane_model.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfenv>

#include "base/bits.h"
#include "translation.h"

namespace wavetank::test {
namespace {

u32 fraction_bits(ValueType type) { return type.bytes == 8 ? 52 : type.bytes == 4 ? 23 : type.is_bf16 ? 7 : 10; }

u64 awkward_integer(u32 width) {
  const u64 power = u64{1} << random_bits() % width, near = random_bits() % 3 - 1;
  switch (random_bits() % 10) {
    case 0:
    case 1:
      return near;
    case 2:
      return (u64{1} << (width - 1)) + near;
    case 3:
      return power + near;
    case 4:
      return random_bits() % 140 - 70;
    case 5:
      return random_bits() & 0x00ff'ff00'00ff'00ff << random_bits() % 2 * 8;
    default:
      return random_bits();
  }
}

u64 awkward_float(ValueType type) {
  const u32 fraction_width = fraction_bits(type);
  const u64 top = low_bits(type.bytes * 8 - 1 - fraction_width), one = top / 2, any = random_bits();
  const u64 exponents[] = {0, any % 3, top, top - any % 3, one + any % 3 - 1, one + any % 12 - 4, one + any % 34, any};
  const u64 fractions[] = {0, 0, 1, ~u64{0}, random_bits() << (fraction_width - 3), random_bits(), random_bits()};
  return random_bits() % 2 << (type.bytes * 8 - 1) |
         (exponents[random_bits() % std::size(exponents)] & top) << fraction_width |
         (fractions[random_bits() % std::size(fractions)] & low_bits(fraction_width));
}

bool is_packed(const Model& model) { return model.quirk == kPacked || model.quirk == kPackedAccumulates; }
bool accumulates(const Model& model) { return model.quirk >= kAccumulates; }

u32 source_register(const Model& model, size_t index) {
  return accumulates(model) && index + 1 == model.function.sources.size() ? 0 : 2 + 2 * index;
}

std::string assembly_of(const Model& model, char file) {
  if (model.instruction.find(", ") != std::string::npos) return model.instruction;
  const Function& function = model.function;
  std::vector<std::string> operands;
  const auto add = [&](u32 first, ValueType type) {
    operands.push_back(type.bytes == 8 ? fmt::format("{}[{}:{}]", file, first, first + 1)
                                       : fmt::format("{}{}", file, first));
  };
  if (function.result.bytes != 0) add(0, function.result);
  if (file == 'v' && function.writes_flag) operands.emplace_back("vcc");
  for (size_t i = 0; i < function.sources.size() - accumulates(model); ++i) add(2 + 2 * i, function.sources[i]);
  if (file == 'v' && function.reads_flag) operands.emplace_back("vcc");
  std::string text = model.instruction;
  return text.insert(std::min(text.find(' '), text.size()), fmt::format(" {}", fmt::join(operands, ", ")));
}

void fill_sources(const Model& model, u32* registers) {
  const std::vector<ValueType>& sources = model.function.sources;
  u64 value = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    // Equal operands are an edge too.
    if (i == 0 || sources[i].bytes != sources[i - 1].bytes || random_bits() % 16 != 0) {
      value = awkward_value(sources[i]);
      if (is_packed(model)) value = u16(value) | awkward_value(sources[i]) << 16;
    }
    std::memcpy(registers + source_register(model, i), &value, sizeof value);
  }
}

bool is_close(const Model& model, u64 actual, u64 expected) {
  const ValueType type = model.function.result;
  if (!type.is_float || actual == expected) return actual == expected;
  if (is_nan_bits(type, actual) || is_nan_bits(type, expected))
    return is_nan_bits(type, actual) && is_nan_bits(type, expected);
  return std::max(actual, expected) - std::min(actual, expected) <= model.ulps;
}

// Puts the function's result in `registers`, or the actual one if that is close enough. Returns the flag.
bool apply(const Model& model, u32* registers, const u32* actual, bool flag, bool clears_high_half) {
  const Function& function = model.function;
  const u32 bytes = function.result.bytes;
  for (u32 at = 0; at <= (is_packed(model) ? 2 : 0); at += 2) {
    u64 arguments[4] = {}, found = 0;
    for (size_t i = 0; i < function.sources.size(); ++i)
      std::memcpy(&arguments[i], reinterpret_cast<u8*>(registers + source_register(model, i)) + at, sizeof(u64));
    arguments[function.sources.size()] = flag;
    const Function::Result result = function(arguments);
    flag = result.flag.value_or(flag);
    std::memcpy(&found, reinterpret_cast<const u8*>(actual) + at, bytes);
    if (bytes == 2 && clears_high_half && !is_packed(model)) registers[0] = 0;
    std::memcpy(reinterpret_cast<u8*>(registers) + at, is_close(model, found, result.bits) ? &found : &result.bits,
                bytes);
  }
  return flag;
}

void round_as(const Model& model, u32 mode) {
  constexpr int kRoundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  std::fesetround(kRoundings[mode >> (model.function.result.bytes == 4 ? 0 : 2) & 3]);
}

std::string check_lanes(const Model& model, Gfx gfx, u32 lanes, const WaveState& before, const WaveState& after) {
  const bool clears_high_half = gfx == Gfx::k8 || (gfx < Gfx::k10 && model.quirk == kPlain);
  WaveState expected = before;
  u64 flags = 0;
  round_as(model, before.mode);
  for (u32 lane = 0; lane < lanes; ++lane)
    if (has_lane(before.exec, lane))
      flags |= u64{apply(model, expected.v[lane], after.v[lane], has_lane(before.vcc, lane), clears_high_half)} << lane;
  std::fesetround(FE_TONEAREST);
  const bool writes_exec = model.instruction.starts_with("v_cmpx");
  if (writes_exec) expected.exec = flags;
  if (model.function.writes_flag && !(writes_exec && gfx >= Gfx::k10))
    expected.vcc = flags | (before.vcc & ~low_bits(lanes));

  for (u32 lane = 0; lane < kLanes; ++lane)
    if (std::memcmp(after.v[lane], expected.v[lane], sizeof after.v[lane]) != 0 ||
        has_lane(after.vcc ^ expected.vcc, lane))
      return fmt::format("in mode {:#x}, from {:#x} it gives {:#x} and flag {}, not {:#x} and flag {}", before.mode,
                         fmt::join(before.v[lane], before.v[lane] + 8, " "),
                         fmt::join(after.v[lane], after.v[lane] + 2, " "), has_lane(after.vcc, lane),
                         fmt::join(expected.v[lane], expected.v[lane] + 2, " "), has_lane(expected.vcc, lane));
  return differences(after, expected);
}

std::string check_scalar(const Model& model, Gfx /*gfx*/, u32 /*lanes*/, const WaveState& before,
                         const WaveState& after) {
  WaveState expected = before;
  round_as(model, before.mode);
  expected.scc = apply(model, expected.s, after.s, before.scc != 0, model.quirk != kKeepsHighHalf);
  std::fesetround(FE_TONEAREST);
  const std::string problem = differences(after, expected);
  if (problem.empty()) return {};
  return fmt::format("{}It began with {:#x} in mode {:#x}", problem, fmt::join(before.s, before.s + 6, " "),
                     before.mode);
}

struct Trial {
  std::function<std::string(const Model&)> code;
  std::function<void(const Model&, size_t index, WaveState&)> fill;
  decltype(&check_lanes) check;
  std::vector<u32> modes;
  size_t many_waves, few_waves;  // In each mode.
};

// The first few serve every target.
std::vector<WaveState> waves_for(const Model& model, const Trial& trial) {
  std::vector<WaveState> waves(trial.many_waves * trial.modes.size(), WaveState());
  for (size_t i = 0; i < waves.size(); ++i) {
    waves[i].mode = trial.modes[i % trial.modes.size()];
    trial.fill(model, i, waves[i]);
  }
  return waves;
}

void check_models(const std::vector<Model>& models, const Trial& trial, Targets targets) {
  if (const auto best_known = std::ranges::find(targets, "gfx90a"); best_known != targets.end())
    std::iter_swap(targets.begin(), best_known);
  std::vector<std::vector<WaveState>> few_waves(models.size());
  for (const std::string& target : targets) {
    const Gfx gfx = processor_of(target).gfx;
    std::vector<Snippet> snippets;
    for (size_t i = 0; i < models.size(); ++i) {
      const Model& model = models[i];
      if (gfx < model.first || gfx > model.last) continue;
      for (const std::string& code : all_translations(trial.code(model), target)) {
        const std::vector<WaveState>& waves =
            snippets
                .emplace_back(code, few_waves[i].empty() ? waves_for(model, trial) : few_waves[i],
                              std::bind_front(trial.check, std::cref(model), gfx, lanes_of(target)), model.instruction)
                .waves;
        if (few_waves[i].empty())
          few_waves[i].assign(waves.data(),
                              waves.data() + std::min(waves.size(), trial.few_waves * trial.modes.size()));
      }
    }
    run_together(snippets, target);
  }
  for (size_t i = 0; i < models.size(); ++i)
    EXPECT_FALSE(few_waves[i].empty()) << "no target has " << models[i].instruction;
}

// v2 to v7 start at s2, s4 and so on, and climb by s3, s5 and so on.
void fill_ramps(const Model& /*model*/, size_t /*index*/, WaveState& wave) {
  const u64 masks[] = {0, ~u64{0}, 0xffff'0000'ffff, random_bits()};
  wave.vcc = masks[random_bits() % std::size(masks)];
  for (u32 i = 2; i < 8; ++i) {
    const u32 strides[] = {
        0, 0, 0, 0, 1, 1, u32(random_bits() % 20), 1u << random_bits() % 32, u32(awkward_integer(32))};
    const u32 stride = wave.s[2 * i - 1] = strides[random_bits() % std::size(strides)];
    // Some lane has an awkward value, or the same as the source before.
    const u32 meeting_lane = random_bits() % 2 * (random_bits() % kLanes);
    const u32 value = i > 3 && random_bits() % 4 == 0 ? wave.v[meeting_lane][i - 2] : awkward_integer(32);
    const u32 first = wave.s[2 * i - 2] = value - meeting_lane * stride;
    for (u32 lane = 0; lane < kLanes; ++lane) wave.v[lane][i] = first + lane * stride;
  }
}

}  // namespace

u64 awkward_value(ValueType type) {
  const u64 own = low_bits(type.bytes * 8);
  return ((type.is_float ? awkward_float(type) : awkward_integer(type.bytes * 8)) & own) | (random_bits() & ~own);
}

bool is_nan_bits(ValueType type, u64 bits) {
  const u64 magnitude = low_bits(type.bytes * 8 - 1);
  return (bits & magnitude) > (magnitude & ~low_bits(fraction_bits(type)));
}

void check_vector_models(const std::vector<Model>& models, const std::vector<u32>& modes, u32 waves,
                         const Targets& targets) {
  const auto fill = [](const Model& model, size_t index, WaveState& wave) {
    if (index < 2) wave.exec = random_bits() << 16 * index;
    wave.vcc = random_bits();
    for (u32* const lane : wave.v) fill_sources(model, lane);
  };
  const auto code = [](const Model& model) { return assembly_of(model, 'v'); };
  check_models(models, {code, fill, check_lanes, modes, waves, modes.size() == 1 ? 3u : 1u}, targets);
}

void check_vector_models(const std::vector<Model>& models, u32 mode, u32 waves, const Targets& targets) {
  check_vector_models(models, std::vector{mode}, waves, targets);
}

void check_scalar_models(const std::vector<Model>& models, const std::vector<u32>& modes) {
  const auto fill = [](const Model& model, size_t /*index*/, WaveState& wave) {
    wave.scc = random_bits() % 2;
    fill_sources(model, wave.s);
  };
  const auto code = [](const Model& model) { return assembly_of(model, 's'); };
  check_models(models, {code, fill, check_scalar, modes, 150, 6}, targets_between());
}

void check_models_on_ramps(const std::vector<Model>& models) {
  const auto code = [](const Model& model) {
    std::string text;
    for (u32 i = 2; i < 8; ++i)
      text += fmt::format("v_mul_lo_u32 v{0}, s{1}, v14 ; v_add_u32 v{0}, s{2}, v{0} ; ", i, 2 * i - 1, 2 * i - 2);
    // Lowering makes ramps only of what leads to an address.
    return text + assembly_of(model, 'v') + " ; .irp n, 0, 2, 3, 4, 5, 6, 7 ; ds_read_u8 v16, v\\n ; .endr";
  };
  // Ramps are the same everywhere, but for the wave's size. Some operations came after gfx90a.
  check_models(models, {code, fill_ramps, check_lanes, {WaveState().mode}, 300, 150}, {"gfx90a", "gfx1250"});
}

}  // namespace wavetank::test
