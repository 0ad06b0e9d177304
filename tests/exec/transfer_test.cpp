// Vector loads and stores of every size, in every space, against a model that moves one lane's bytes at a time.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "base/bits.h"
#include "every_target.h"

namespace wavetank::test {
namespace {

struct Shape {
  const char *name, *lds_name;
  u32 bytes;
  bool stores = false, is_signed = false;
  int half = -1;  // That the d16 forms use.
};

// clang-format off
constexpr Shape kShapes[] = {
    {"load_ubyte", "read_u8", 1},                           {"load_sbyte", "read_i8", 1, false, true},
    {"load_ushort", "read_u16", 2},                         {"load_sshort", "read_i16", 2, false, true},
    {"load_ubyte_d16", "read_u8_d16", 1, false, false, 0},  {"load_ubyte_d16_hi", "read_u8_d16_hi", 1, false, false, 1},
    {"load_sbyte_d16", "read_i8_d16", 1, false, true, 0},   {"load_sbyte_d16_hi", "read_i8_d16_hi", 1, false, true, 1},
    {"load_short_d16", "read_u16_d16", 2, false, false, 0}, {"load_short_d16_hi", "read_u16_d16_hi", 2, false, false, 1},
    {"load_dword", "read_b32", 4},                          {"load_dwordx2", "read_b64", 8},
    {"load_dwordx3", "read_b96", 12},                       {"load_dwordx4", "read_b128", 16},
    {"store_byte", "write_b8", 1, true},                    {"store_byte_d16_hi", "write_b8_d16_hi", 1, true, false, 1},
    {"store_short", "write_b16", 2, true},                  {"store_short_d16_hi", "write_b16_d16_hi", 2, true, false, 1},
    {"store_dword", "write_b32", 4, true},                  {"store_dwordx2", "write_b64", 8, true},
    {"store_dwordx3", "write_b96", 12, true},               {"store_dwordx4", "write_b128", 16, true},
};
// clang-format on

// A lane's scratch is modelled by v4 to v10, which the snippet copies there and back.
enum class Memory : u8 { kGlobal, kLds, kScratch };
constexpr u32 kSharedBytes = sizeof(WaveState::mem), kScratchBytes = 28;

// Each puts an address in v16 or v[16:17] from the offset in v11. With the instruction's own offset they cancel out.
struct Space {
  const char *prefix, *setup, *address, *suffix;
  Memory memory;
  Gfx first, last;
  bool has_range_check = false;
};
constexpr const char* kGlobalAddress =
    "v_add_co_u32 v16, s[16:17], v12, v11 ; v_addc_co_u32 v17, s[16:17], 0, v13, s[16:17]";
constexpr const char* kAsItIs = "v_mov_b32 v16, v11";
constexpr const char* kFourBefore = "v_add_co_u32 v16, s[16:17], -4, v11";
constexpr const char* kFourAfter = "v_add_co_u32 v16, s[16:17], 4, v11";
// gfx8 has no registers for the apertures, which it finds in the queue. gfx1250's private pointers name their lane.
constexpr const char* kSharedScratchAddress =
    "v_lshlrev_b32 v17, 20, v14 ; v_add_co_u32 v16, s[16:17], src_flat_scratch_base_lo, v11 ; "
    "v_addc_co_u32 v17, s[16:17], src_flat_scratch_base_hi, v17, s[16:17]";
static_assert(kSharedAperture == 0x10000 && kPrivateAperture == 0x20000);

using enum Gfx;
// clang-format off
constexpr Space kSpaces[] = {
    {"global", kGlobalAddress, "v[16:17]", ", off", Memory::kGlobal, k9, k1250},
    {"global", kFourAfter, "v16", ", s[84:85] offset:-4", Memory::kGlobal, k9, k1250},
    {"flat", kGlobalAddress, "v[16:17]", "", Memory::kGlobal, k8, k1250},
    {"flat", kFourBefore, "v16", ", s[84:85] offset:4", Memory::kGlobal, k1250, k1250},
    {"buffer", kFourBefore, "v16", ", s[84:87], 0 offen offset:4", Memory::kGlobal, k8, k12, true},
    {"buffer", kAsItIs, "v16", ", s[84:87], 0 offen", Memory::kGlobal, k1250, k1250},
    // gfx950 and gfx1250 grant more LDS than the model has.
    {"ds", kFourBefore, "v16", " offset:4", Memory::kLds, k8, k942, true},
    {"ds", kFourBefore, "v16", " offset:4", Memory::kLds, k950, k950},
    {"ds", kFourBefore, "v16", " offset:4", Memory::kLds, k10, k12, true},
    {"ds", kFourBefore, "v16", " offset:4", Memory::kLds, k1250, k1250},
    {"flat", "v_mov_b32 v16, v11 ; v_mov_b32 v17, 0x10000", "v[16:17]", "", Memory::kLds, k8, k8},
    {"flat", "s_mov_b64 s[16:17], src_shared_base ; v_mov_b32 v16, v11 ; v_mov_b32 v17, s17", "v[16:17]", "",
     Memory::kLds, k9, k1250},
    {"scratch", kFourAfter, "v16", ", off offset:-4", Memory::kScratch, k9, k1250},
    {"buffer", kAsItIs, "v16", ", s[88:91], 0 offen", Memory::kScratch, k8, k90a},
    {"buffer", kAsItIs, "v16", ", s[88:91], 0 offen", Memory::kScratch, k10, k103},
    {"flat", "v_mov_b32 v16, v11 ; v_mov_b32 v17, 0x20000", "v[16:17]", "", Memory::kScratch, k8, k8},
    {"flat", "s_mov_b64 s[16:17], src_private_base ; v_mov_b32 v16, v11 ; v_mov_b32 v17, s17", "v[16:17]", "",
     Memory::kScratch, k9, k12},
    {"flat", kSharedScratchAddress, "v[16:17]", "", Memory::kScratch, k1250, k1250},
};
// clang-format on

// With `in_place` a load overwrites its own address, and its result is copied to v0 afterwards.
std::string code_for(const Space& space, const Shape& shape, bool in_place, Gfx gfx) {
  const std::string_view prefix = space.prefix;
  const u32 dwords = divide_up(shape.bytes, 4), first = in_place ? 16 : 0;
  std::array<std::string, 2> operands = {fmt::format("v[{}:{}]", first, first + dwords - 1), space.address};
  if (shape.stores && prefix != "buffer") std::swap(operands[0], operands[1]);
  std::string code = fmt::format("{} ; {}_{} {}{}", space.setup, prefix, prefix == "ds" ? shape.lds_name : shape.name,
                                 fmt::join(operands, ", "), space.suffix);
  for (u32 i = 0; in_place && i < dwords; ++i) code += fmt::format(" ; v_mov_b32 v{}, v{}", i, first + i);
  if (space.memory != Memory::kScratch) return code;
  if (gfx == k8)
    return "buffer_store_dwordx4 v[4:7], off, s[88:91], 0 ; buffer_store_dwordx3 v[8:10], off, s[88:91], 0 offset:16 "
           "; " +
           code +
           " ; buffer_load_dwordx4 v[4:7], off, s[88:91], 0 ; buffer_load_dwordx3 v[8:10], off, s[88:91], 0 offset:16";
  return "s_mov_b32 s20, 0 ; scratch_store_dwordx4 off, v[4:7], s20 ; scratch_store_dwordx3 off, v[8:10], s20 "
         "offset:16 ; " +
         code + " ; scratch_load_dwordx4 v[4:7], off, s20 ; scratch_load_dwordx3 v[8:10], off, s20 offset:16";
}

WaveState filled_wave(bool partial_exec) {
  static const std::vector<WaveState> kRandom = random_waves();
  WaveState wave = kRandom[partial_exec ? 1 + random_bits() % (kRandom.size() - 1) : 0];
  std::memcpy(wave.mem, wave.v[20], kSharedBytes);
  std::memcpy(wave.lds, wave.v[40], kSharedBytes);
  wave.m0 = ~0u;
  return wave;
}

std::vector<WaveState> waves_for(const Space& space, u32 bytes, bool thorough) {
  const u32 size = space.memory == Memory::kScratch ? kScratchBytes : kSharedBytes, places = size - bytes + 1;
  const u32 alignment = std::min(bytes, 4u);
  std::vector<std::function<u32(u32 lane)>> patterns = {
      [=](u32 lane) { return lane * bytes % places; },                           // Contiguous.
      [=](u32 lane) { return (size - bytes - (63 - lane) * bytes % places); },   // Up to the very end.
      [=](u32 lane) { return (lane * bytes + 1) % places; },                     // Unaligned.
      [=](u32 lane) { return (63 - lane) * bytes % places; },                    // Backwards.
      [=](u32 lane) { return lane * 3 * bytes % places; },                       // Strided.
      [=](u32 lane) { return (lane % 16 * bytes + lane / 16 * 260) % places; },  // A tile.
      [=](u32 lane) { return lane / 16 * 4 % places; },                          // One place for each row.
      [=](u32 lane) { return (lane == 21 ? 0 : lane * bytes) % places; },        // All but one contiguous.
      [](u32) { return 8; },                                                     // Broadcast.
      [](u32) { return 7; },                                                     // The same, unaligned.
      [=](u32) { return u32(round_down(random_bits() % places, alignment)); },   // Random.
      [=](u32) { return u32(random_bits() % places); }};                         // The same, unaligned.
  if (!thorough) patterns = {patterns.front(), patterns.back()};
  if (space.has_range_check) {
    patterns.emplace_back([=](u32 lane) { return size - 20 * bytes - alignment + lane * bytes; });  // Over the end.
    patterns.emplace_back([=](u32 lane) { return (lane - 20) * 16; });                              // Before the start.
    patterns.emplace_back([=](u32) { return size; });
  }
  std::vector<WaveState> waves;
  for (const auto& pattern : patterns) {
    for (const bool partial : {false, true}) {
      if (!thorough && partial == (&pattern == &patterns.front())) continue;
      WaveState& wave = waves.emplace_back(filled_wave(partial));
      // An inactive lane's address must not matter.
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (has_lane(wave.exec, lane)) wave.v[lane][11] = pattern(lane);
    }
  }
  return waves;
}

void model_lane(WaveState& wave, u32 lane, Memory memory, const Shape& shape, Gfx gfx) {
  u32* const v = wave.v[lane];
  u8* const bytes = reinterpret_cast<u8*>(memory == Memory::kGlobal ? wave.mem
                                          : memory == Memory::kLds  ? wave.lds
                                                                    : v + 4);
  u8* const data = reinterpret_cast<u8*>(v) + (shape.half == 1 ? 2 : 0);
  if (!shape.stores && gfx == k1250) v[0] = 0;
  for (u32 i = 0; i < shape.bytes; ++i) {
    const u32 at = v[11] + i;
    if (!shape.stores) data[i] = at < kSharedBytes ? bytes[at] : 0;
    if (shape.stores && at < kSharedBytes) bytes[at] = data[i];
  }
  for (u32 i = shape.bytes; !shape.stores && i < (shape.half < 0 ? 4 : 2); ++i)
    data[i] = shape.is_signed && data[shape.bytes - 1] >= 0x80 ? 0xff : 0;
}

// Calls `make` for each space, shape and place of the result that the target has, and runs what it returns.
void run_each_form(
    std::string target, bool also_in_place,
    const std::function<std::optional<Snippet>(const Space&, const Shape&, const std::string& code)>& make) {
  const Processor& processor = processor_of(target);
  if (processor.has(Processor::kSramecc)) target += ":sramecc-";
  std::vector<Snippet> snippets;
  for (const Space& space : kSpaces) {
    for (const Shape& shape : kShapes) {
      if (processor.gfx < space.first || processor.gfx > space.last || (shape.half >= 0 && processor.gfx == k8))
        continue;
      for (const bool in_place : {false, true}) {
        if (in_place && (!also_in_place || shape.stores || shape.half >= 0)) continue;
        if (std::optional<Snippet> snippet = make(space, shape, code_for(space, shape, in_place, processor.gfx)))
          snippets.push_back(*std::move(snippet));
      }
    }
  }
  run_translated(snippets, {target});
}

// The paths through the executor depend on the wave's size, so one target of each size tries every pattern.
TEST(Transfers, MatchAModelInEverySpaceAndPattern) {
  for (const std::string& target : targets_between()) {
    const Gfx gfx = processor_of(target).gfx;
    const bool thorough = target == "gfx90a" || target == "gfx1030";
    run_each_form(target, thorough, [&](const Space& space, const Shape& shape, const std::string& code) {
      return modelled(code, waves_for(space, shape.bytes, thorough), [&, gfx](WaveState& wave) {
        for (u32 lane = 0; lane < kLanes; ++lane)
          if (has_lane(wave.exec, lane)) model_lane(wave, lane, space.memory, shape, gfx);
      });
    });
  }
}

std::vector<WaveState> waves_with_ramps(const Space& space, i32 bytes, i32 lanes) {
  const i32 last = i32(kSharedBytes) - bytes;
  std::vector<std::pair<i32, i32>> ramps = {
      {0, bytes}, {last - (lanes - 1) * bytes, bytes}, {last, -bytes}, {last, 0}, {3, 4}, {4, 8}, {1, 12}, {last, -16}};
  if (space.has_range_check)
    ramps.insert(ramps.end(), {{last - (lanes - 2) * bytes, bytes}, {-16, 16}, {0, 1 << 28}, {-64, 0}});
  std::vector<WaveState> waves;
  for (const auto& [first, stride] : ramps) {
    WaveState& wave = waves.emplace_back(filled_wave(false));
    wave.s[0] = first;
    wave.s[1] = stride;
  }
  return waves;
}

// Lowering sees that these addresses climb in equal steps, and the accesses take paths of their own.
TEST(Transfers, MatchTheModelWhenAddressesComeFromTheLane) {
  for (const std::string target : {"gfx90a", "gfx1250"}) {
    const Gfx gfx = processor_of(target).gfx;
    const u32 lanes = lanes_of(target);
    run_each_form(
        target, true, [&](const Space& space, const Shape& shape, const std::string& code) -> std::optional<Snippet> {
          if (space.memory == Memory::kScratch) return std::nullopt;
          return modelled("v_mul_lo_u32 v11, s1, v14 ; v_add_u32 v11, s0, v11 ; " + code,
                          waves_with_ramps(space, i32(shape.bytes), i32(lanes)), [&, gfx, lanes](WaveState& wave) {
                            for (u32 lane = 0; lane < lanes; ++lane) {
                              wave.v[lane][11] = wave.s[0] + lane * wave.s[1];
                              model_lane(wave, lane, space.memory, shape, gfx);
                            }
                          });
        });
  }
}

TEST(Transfers, HalfLoadsClearTheOtherHalfUnderEcc) {
  run_cases({{"the register is written whole",
              "global_load_sbyte_d16 v0, v[12:13], off ; global_load_short_d16_hi v1, v[12:13], off", "mem0=0x1280",
              "v0=0xff80 v1=0x12800000"},
             {"by formatted loads too",
              "buffer_load_format_d16_hi_x v0, off, s[84:87], 0 ; buffer_load_format_d16_xyz v[2:3], off, s[84:87], 0",
              "mem0=1.5f", "v0=0|1.5h v2=1.5h,0"}},
            "gfx90a:sramecc+");
}

// Copies 16 bytes from each lane's own address in a table, to the table itself.
constexpr const char* kGather = R"(
  v_lshlrev_b32 v0, 4, v0
  global_load_dwordx2 v[2:3], v0, s[0:1]
  global_load_dwordx4 v[4:7], v[2:3], off
  global_store_dwordx4 v0, v[4:7], s[0:1])";

TEST(Transfers, ReachSeveralAllocationsAndTheirEdges) {
  Gpu gpu;
  const u64 kernel = gpu.load({{kGather}})[0];
  const std::span<std::array<u64, 2>> table = gpu.allocate<std::array<u64, 2>>(kLanes);
  const std::span<u8> first = gpu.allocate<u8>(kPageBytes), second = gpu.allocate<u8>(100);
  const std::span<u8> halves(gpu.reserve(2 * kPageBytes), 2 * kPageBytes);
  gpu.memory.add({address_of(halves), kPageBytes, "writable half"});
  gpu.memory.add({address_of(halves) + kPageBytes, kPageBytes, "read-only half", false});
  gpu.memory.add({address_of(first) | kAliasBit, kPageBytes, "locked host memory"});
  for (const std::span<u8> memory : {first, std::span(second.data(), kPageBytes), halves})
    for (u8& byte : memory) byte = random_bits();

  const std::pair<const char*, std::function<u64(u32 lane)>> cases[] = {
      {"lanes alternate", [&](u32 lane) { return address_of(lane % 2 ? first : second) + lane * 16; }},
      {"the last lane is elsewhere", [&](u32 lane) { return address_of(lane == 63 ? first : second) + lane * 16; }},
      {"the rest of a page may be read", [&](u32 lane) { return address_of(second) + kPageBytes - (64 - lane) * 16; }},
      {"an element spans two regions", [&](u32 lane) { return address_of(halves) + kPageBytes - 500 + lane * 16; }},
      {"an alias names the same bytes", [&](u32 lane) { return (address_of(first) | kAliasBit) + lane * 16; }},
      {"beside the plain address", [&](u32 lane) { return (address_of(first) | lane % 2 * kAliasBit) + lane * 16; }},
  };
  for (const std::string& level : host_levels()) {
    for (const auto& [why, address] : cases) {
      for (u32 lane = 0; lane < kLanes; ++lane) table[lane] = {address(lane)};
      gpu.finish(gpu.prepare(kernel, address_of(table), level));
      for (u32 lane = 0; lane < kLanes; ++lane)
        ASSERT_EQ(std::memcmp(&table[lane], host_pointer(address(lane)), 16), 0)
            << why << ", lane " << lane << " on " << level;
    }
  }
}

}  // namespace
}  // namespace wavetank::test
