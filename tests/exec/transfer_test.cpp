// Vector loads and stores of every size, in every space, against a model that moves one lane's bytes at a time.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

#include "base/bits.h"
#include "snippet.h"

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
  bool has_range_check = false;
};
constexpr const char* kGlobalAddress =
    "v_add_co_u32 v16, s[16:17], v12, v11 ; v_addc_co_u32 v17, s[16:17], 0, v13, s[16:17]";
constexpr Space kSpaces[] = {
    {"global", kGlobalAddress, "v[16:17]", ", off", Memory::kGlobal},
    {"global", "v_add_u32 v16, 100, v11", "v16", ", s[84:85] offset:-100", Memory::kGlobal},
    {"flat", kGlobalAddress, "v[16:17]", "", Memory::kGlobal},
    {"buffer", "v_subrev_u32 v16, 4, v11", "v16", ", s[84:87], 0 offen offset:4", Memory::kGlobal, true},
    {"ds", "v_subrev_u32 v16, 4, v11", "v16", " offset:4", Memory::kLds, true},
    {"flat", "s_mov_b64 s[16:17], src_shared_base ; v_mov_b32 v16, v11 ; v_mov_b32 v17, s17", "v[16:17]", "",
     Memory::kLds},
    {"scratch", "v_add_u32 v16, 4, v11", "v16", ", off offset:-4", Memory::kScratch},
    {"buffer", "v_mov_b32 v16, v11", "v16", ", s[88:91], 0 offen", Memory::kScratch},
    {"flat", "s_mov_b64 s[16:17], src_private_base ; v_mov_b32 v16, v11 ; v_mov_b32 v17, s17", "v[16:17]", "",
     Memory::kScratch},
};

// With `in_place` a load overwrites its own address, and its result is copied to v0 afterwards.
std::string code_for(const Space& space, const Shape& shape, bool in_place) {
  const std::string_view prefix = space.prefix;
  const u32 dwords = divide_up(shape.bytes, 4), first = in_place ? 16 : 0;
  std::array<std::string, 2> operands = {fmt::format("v[{}:{}]", first, first + dwords - 1), space.address};
  if (shape.stores && prefix != "buffer") std::swap(operands[0], operands[1]);
  std::string code = fmt::format("{} ; {}_{} {}{}", space.setup, prefix, prefix == "ds" ? shape.lds_name : shape.name,
                                 fmt::join(operands, ", "), space.suffix);
  for (u32 i = 0; in_place && i < dwords; ++i) code += fmt::format(" ; v_mov_b32 v{}, v{}", i, first + i);
  if (space.memory != Memory::kScratch) return code;
  return "s_mov_b32 s20, 0 ; scratch_store_dwordx4 off, v[4:7], s20 ; scratch_store_dwordx3 off, v[8:10], s20 "
         "offset:16 ; " +
         code + " ; scratch_load_dwordx4 v[4:7], off, s20 ; scratch_load_dwordx3 v[8:10], off, s20 offset:16";
}

WaveState filled_wave(bool partial_exec) {
  static const std::vector<WaveState> kRandom = random_waves();
  WaveState wave = kRandom[partial_exec ? 1 + random_bits() % (kRandom.size() - 1) : 0];
  std::memcpy(wave.mem, wave.v[20], kSharedBytes);
  std::memcpy(wave.lds, wave.v[40], kSharedBytes);
  return wave;
}

std::vector<WaveState> waves_for(const Space& space, u32 bytes) {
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
      [=](u32 lane) { return (lane == 37 ? 0 : lane * bytes) % places; },        // All but one contiguous.
      [](u32) { return 8; },                                                     // Broadcast.
      [](u32) { return 7; },                                                     // The same, unaligned.
      [=](u32) { return u32(round_down(random_bits() % places, alignment)); },   // Random.
      [=](u32) { return u32(random_bits() % places); }};                         // The same, unaligned.
  if (space.has_range_check) {
    patterns.emplace_back([=](u32 lane) { return size - 40 * bytes - alignment + lane * bytes; });  // Over the end.
    patterns.emplace_back([=](u32 lane) { return (lane - 20) * 16; });                              // Before the start.
    patterns.emplace_back([=](u32) { return size; });
  }
  std::vector<WaveState> waves;
  for (const auto& pattern : patterns) {
    for (const bool partial : {false, true}) {
      WaveState& wave = waves.emplace_back(filled_wave(partial));
      // An inactive lane's address must not matter.
      for (u32 lane = 0; lane < kLanes; ++lane)
        if (has_lane(wave.exec, lane)) wave.v[lane][11] = pattern(lane);
    }
  }
  return waves;
}

void model_lane(WaveState& wave, u32 lane, Memory memory, const Shape& shape) {
  u32* const v = wave.v[lane];
  u8* const bytes = reinterpret_cast<u8*>(memory == Memory::kGlobal ? wave.mem
                                          : memory == Memory::kLds  ? wave.lds
                                                                    : v + 4);
  u8* const data = reinterpret_cast<u8*>(v) + (shape.half == 1 ? 2 : 0);
  for (u32 i = 0; i < shape.bytes; ++i) {
    const u32 at = v[11] + i;
    if (!shape.stores) data[i] = at < kSharedBytes ? bytes[at] : 0;
    if (shape.stores && at < kSharedBytes) bytes[at] = data[i];
  }
  for (u32 i = shape.bytes; !shape.stores && i < (shape.half < 0 ? 4 : 2); ++i)
    data[i] = shape.is_signed && data[shape.bytes - 1] >= 0x80 ? 0xff : 0;
}

TEST(Transfers, MatchAModelInEverySpaceAndPattern) {
  std::vector<Snippet> snippets;
  for (const Space& space : kSpaces) {
    for (const Shape& shape : kShapes) {
      for (const bool in_place : {false, true}) {
        if (in_place && (shape.stores || shape.half >= 0)) continue;
        snippets.push_back(
            modelled(code_for(space, shape, in_place), waves_for(space, shape.bytes), [&](WaveState& wave) {
              for (u32 lane = 0; lane < kLanes; ++lane)
                if (has_lane(wave.exec, lane)) model_lane(wave, lane, space.memory, shape);
            }));
      }
    }
  }
  run_snippets(snippets, "gfx90a:sramecc-");
}

// Lowering sees that these addresses climb in equal steps, and the accesses take paths of their own.
TEST(Transfers, MatchTheModelWhenAddressesComeFromTheLane) {
  std::vector<Snippet> snippets;
  for (const Space& space : kSpaces) {
    if (space.memory == Memory::kScratch) continue;
    for (const Shape& shape : kShapes) {
      const i32 bytes = i32(shape.bytes), last = i32(kSharedBytes) - bytes;
      std::vector<std::pair<i32, i32>> ramps = {
          {0, bytes}, {last - 63 * bytes, bytes}, {last, -bytes}, {last, 0}, {3, 4}, {4, 8}, {1, 12}, {last, -16}};
      if (space.has_range_check)
        ramps.insert(ramps.end(), {{last - 62 * bytes, bytes}, {-16, 16}, {0, 1 << 28}, {-64, 0}});
      std::vector<WaveState> waves;
      for (const auto& [first, stride] : ramps) {
        waves.push_back(filled_wave(false));
        assign(waves.back(), fmt::format("s0={},{}", first, stride));
      }
      for (const bool in_place : {false, true}) {
        if (in_place && (shape.stores || shape.half >= 0)) continue;
        const std::string code =
            "v_mul_lo_u32 v11, s1, v14 ; v_add_u32 v11, s0, v11 ; " + code_for(space, shape, in_place);
        snippets.push_back(modelled(code, waves, [&](WaveState& wave) {
          for (u32 lane = 0; lane < kLanes; ++lane) {
            wave.v[lane][11] = wave.s[0] + lane * wave.s[1];
            model_lane(wave, lane, space.memory, shape);
          }
        }));
      }
    }
  }
  run_snippets(snippets, "gfx90a:sramecc-");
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

TEST(Transfers, LdsFormsWithOtherAddresses) {
  run_cases({
      {"offsets count elements", "ds_read2_b32 v[0:1], v4 offset0:3 offset1:1 ; ds_read2_b64 v[8:11], v4 offset0:2",
       "v4=4 lds1=1,2,3,4,5,6", "v0=4,2 v8=5,6,1,2"},
      {"neighbours", "ds_read2_b32 v[0:1], v4 offset0:1 offset1:2 ; ds_read2_b64 v[8:11], v4 offset1:1",
       "v4=4 lds1=1,2,3,4", "v0=2,3 v8=1,2,3,4"},
      {"either half may overwrite the address", "ds_read2_b32 v[0:1], v0 offset1:2 ; ds_read2_b32 v[2:3], v3 offset1:2",
       "v0=4 v3=4 lds1=40,0,50", "v0=40,50,40,50"},
      {"st64 counts 64 elements",
       "ds_read2st64_b32 v[0:1], v4 offset0:1 offset1:3 ; ds_read2st64_b64 v[8:11], v4 offset0:1",
       "v4=8 lds2=1,2 lds66=3 lds130=4,5 lds194=6", "v0=3,6 v8=4,5,1,2"},
      {"writes likewise", "ds_write2_b32 v4, v0, v3 offset0:9 offset1:7 ; ds_write2_b64 v4, v[2:3], v[0:1] offset1:1",
       "v0=1,2,3,4,8", "lds2=3,4,1,2 lds9=4 lds11=1"},
      {"and with st64",
       "ds_write2st64_b32 v4, v0, v1 offset0:1 offset1:3 ; ds_write2st64_b64 v4, v[0:1], v[2:3] offset1:1",
       "v0=1,2,3,4,8", "lds66=1 lds194=2 lds2=1,2 lds130=3,4"},
      {"equal offsets store the first value", "ds_write2_b32 v4, v0, v1 offset0:1 offset1:1", "v0=1,2 v4=0", "lds1=1"},
      {"one of a pair may be out of range", "ds_read2_b32 v[0:1], v4 offset1:255", "v4=4 lds1=9", "v0=9,0"},
      {"addtid needs no address", "ds_write_addtid_b32 v0 offset:8 ; ds_read_addtid_b32 v1 offset:12",
       "m0=0x10004 v0=lane*10 exec=0xe", "lds4=10,20,30 v1@1=20,30,0"},
      {"a buffer load can go straight to LDS", "buffer_load_dword v0, s[84:87], 0 offen offset:4 lds",
       "m0=16 v0@0=4,0 mem1=7,8 exec=3", "lds5=8,7"},
      {"so can a global one, a dword for each lane", "global_load_sbyte v0, s[84:85] lds",
       "m0=16 v0=lane mem0=0x01ff exec=3", "lds4=-1,1"},
      {"and a store can come from it", "buffer_store_lds_dword s[84:87], 0 offset:4 lds", "m0=16 lds7=9 exec=4",
       "mem1=9"},
  });
}

TEST(Transfers, ScratchAndApertures) {
  run_cases({
      {"scratch interleaves the lanes' dwords",
       "s_mov_b32 s16, 4 ; scratch_store_dword off, v14, s16 offset:4 ; s_mov_b64 s[16:17], flat_scratch ; "
       "global_load_dword v0, v1, s[16:17] offset:512",
       "v1=lane*4", "v0=lane"},
      {"soffset counts bytes of the wave, as a stack pointer does",
       "s_movk_i32 s16, 0x200 ; buffer_store_dword v14, off, s[88:91], s16 offset:4 ; scratch_load_dword v0, v1, off",
       "v1=12", "v0=lane"},
      {"one flat load can reach all three spaces",
       "s_mov_b64 s[16:17], src_shared_base ; s_mov_b64 s[18:19], src_private_base ; v_mov_b32 v16, 0 ; "
       "scratch_store_dword v16, v1, off offset:4 ; v_pk_mov_b32 v[16:17], v[12:13], v[12:13] op_sel:[0,1] ; "
       "v_writelane_b32 v16, 0, 0 ; v_writelane_b32 v17, s17, 0 ; v_writelane_b32 v16, 0, 2 ; v_writelane_b32 v17, "
       "s19, 2 ; "
       "flat_load_dword v0, v[16:17] offset:4",
       "v1=3 lds1=1 mem1=2", "v0=2 v0@0=1,2,3"},
      {"there are no caches to flush",
       "buffer_wbinvl1 ; buffer_wbinvl1_vol ; buffer_invl2 ; buffer_wbl2 ; global_load_dword v0, v[12:13], off glc slc",
       "mem0=1", "v0=1"},
  });
}

TEST(Transfers, ScalarMemory) {
  constexpr const char* kCounting = "s15=8 mem0=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18";
  run_cases({
      {"each width",
       "s_load_dword s0, s[84:85], 4 ; s_load_dwordx2 s[2:3], s[84:85], s15 ; s_load_dwordx4 s[4:7], s[84:85], s15 "
       "offset:4",
       kCounting, "s0=1 s2=2,3,3,4,5,6"},
      {"eight", "s_load_dwordx8 s[4:11], s[84:85], 4 glc", kCounting, "s4=1,2,3,4,5,6,7,8"},
      {"sixteen, over the offset", "s_load_dwordx16 s[0:15], s[84:85], s15", kCounting,
       "s0=2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"},
      {"the low bits of an address are ignored", "s_load_dword s0, s[84:85], 7", kCounting, "s0=1"},
      {"an offset may be negative", "s_add_u32 s16, s84, 16 ; s_addc_u32 s17, s85, 0 ; s_load_dword s0, s[16:17], -4",
       kCounting, "s0=3"},
      {"VCC can take a load", "s_load_dwordx2 vcc, s[84:85], 4", kCounting, "vcc=0x200000001"},
      {"through a buffer",
       "s_buffer_load_dword s0, s[84:87], 4 ; s_buffer_load_dwordx2 s[2:3], s[84:87], s15 ; s_buffer_load_dwordx4 "
       "s[4:7], s[84:87], s15 offset:4",
       kCounting, "s0=1 s2=2,3,3,4,5,6"},
      {"wide", "s_buffer_load_dwordx16 s[0:15], s[84:87], 8", kCounting, "s0=2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"},
      {"each dword is range-checked", "s_mov_b32 s86, 24 ; s_buffer_load_dwordx8 s[0:7], s[84:87], 4", kCounting,
       "s0=1,2,3,4,5,0,0,0"},
      {"EXEC does not matter", "s_buffer_load_dword s0, s[84:87], 0 ; s_store_dword s0, s[84:85], 4", "mem0=5 exec=0",
       "s0=5 mem1=5"},
      {"stores", "s_store_dwordx2 s[0:1], s[84:85], s3 ; s_store_dwordx4 s[0:3], s[84:85], 16", "s0=1,2,3,4",
       "mem1=1,2 mem4=1,2,3,4"},
      {"buffer stores stop at the end",
       "s_mov_b32 s86, 24 ; s_buffer_store_dword s2, s[84:87], 0 ; s_buffer_store_dwordx2 s[0:1], s[84:87], s3 ; "
       "s_buffer_store_dwordx4 s[0:3], s[84:87], 16",
       "s0=1,2,3,4", "mem0=3,1,2,0,1,2"},
      {"a scratch offset register counts 64 bytes",
       "s_scratch_store_dword s0, s[84:85], s0 ; s_scratch_store_dwordx2 s[0:1], s[84:85], s1 ; "
       "s_scratch_store_dwordx4 s[0:3], s[84:85], 4",
       "s0=1,2,3,4", "mem16=1 mem32=1,2 mem1=1,2,3,4"},
      {"in loads too",
       "s_scratch_load_dword s1, s[84:85], s15 ; s_scratch_load_dwordx2 s[2:3], s[84:85], s15 ; s_scratch_load_dwordx4 "
       "s[4:7], s[84:85], s15 offset:4",
       "s15=1 mem16=1,2,3,4,5", "s1=1,1,2,2,3,4,5"},
      {"hints never fault",
       "s_dcache_inv ; s_dcache_inv_vol ; s_dcache_wb ; s_dcache_wb_vol ; s_dcache_discard s[0:1], 0 ; "
       "s_dcache_discard_x2 s[0:1], 0 ; "
       "s_atc_probe 7, s[0:1], 0 ; s_atc_probe_buffer 7, s[0:3], 0",
       "", ""},
  });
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
