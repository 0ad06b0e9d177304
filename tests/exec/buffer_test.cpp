// What a buffer resource does to addresses and to data. The snippets change the fields of the one in s[84:87].
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "snippet.h"

namespace wavetank::test {
namespace {

constexpr const char* kCounting =
    "mem0=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23 exec=0xf v1=lane v2=4";

TEST(Buffers, Addressing) {
  run_cases({
      {"all three offsets add up", "buffer_load_dword v0, v2, s[84:87], 8 offen offset:16", kCounting, "v0=7"},
      {"an index counts strides", "s_bitset1_b32 s85, 19 ; buffer_load_dword v0, v1, s[84:87], 0 idxen", kCounting,
       "v0=lane*2"},
      {"it comes before the offset", "s_bitset1_b32 s85, 19 ; buffer_load_dword v0, v[2:3], s[84:87], 0 idxen offen",
       "mem0=0,1,2,3,4,5 exec=7 v2=lane v3=4", "v0@0=1,3,5"},
      {"with a stride, the size counts records",
       "s_bitset1_b32 s85, 19 ; s_mov_b32 s86, 3 ; buffer_load_dwordx2 v[4:5], v1, s[84:87], 0 idxen", kCounting,
       "v4@0=0,2,4,0 v5@0=1,3,5,0"},
      {"stores beyond them are dropped",
       "s_bitset1_b32 s85, 18 ; s_mov_b32 s86, 2 ; buffer_store_dword v0, v14, s[84:87], 0 idxen", "v0=7", "mem0=7,7"},
      {"soffset is not range-checked", "s_mov_b32 s86, 4 ; buffer_load_dwordx2 v[4:5], off, s[84:87], 16", kCounting,
       "v4=4,0"},
      {"a dword that is partly outside is outside", "s_mov_b32 s86, 6 ; buffer_load_dword v0, v2, s[84:87], 0 offen",
       kCounting, "v0=0"},
      {"an empty buffer is never touched",
       "buffer_load_dword v0, off, s[0:3], 0 ; buffer_store_dword v0, off, s[0:3], 0", "s0=16,0,0,0x27fac", "v0=0"},
      {"the lane can be added to the index",
       "s_bitset1_b32 s85, 19 ; s_mov_b32 s87, 0x800000 ; buffer_load_dword v0, off, s[84:87], 0", kCounting,
       "v0=lane*2"},
      {"swizzling interleaves the dwords of eight records",
       "s_or_b32 s85, s85, 0x80080000 ; buffer_load_dwordx2 v[4:5], v1, s[84:87], 0 idxen",
       "mem1=1 mem9=9 mem17=17 mem25=25 v1@0=1,9 exec=3", "v4@0=1,17 v5@0=9,25 scc=1"},
      {"or of sixteen",
       "s_or_b32 s85, s85, 0x80080000 ; s_bitset1_b32 s87, 21 ; buffer_store_dwordx2 v[4:5], v1, s[84:87], 0 idxen",
       "v1@0=9,17 v4=1,2 exec=3", "mem9=1 mem25=2 mem33=1 mem49=2 scc=1"},
  });
}

// Each row goes both ways, through the instruction's format and through the resource's.
TEST(Buffers, Formats) {
  const struct {
    const char *why, *memory, *registers;
    u32 data_format, number_format;
  } formats[] = {
      {"8: what is missing reads 0, 0, 1", "0xff", "1.0f,0,0,1.0f", 1, 0},
      {"16: as an integer the 1 is one too", "0xfffe", "-2,0,0,1", 2, 5},
      {"8_8 snorm", "0x817f", "1.0f,-1.0f,0,1.0f", 3, 1},
      {"32 float", "0x3fc00000", "1.5f,0,0,1.0f", 4, 7},
      {"16_16 float", "1.5h|-2.0h", "1.5f,-2.0f,0,1.0f", 5, 7},
      {"10_11_11: names run from the high bits", "0x801c03e0", "1.5f,0.5f,2.0f,1.0f", 6, 7},
      {"11_11_10", "0x00600801", "1,2,3,1", 7, 4},
      {"10_10_10_2", "0x0100300b", "3,2,3,4", 8, 4},
      {"2_10_10_10 sscaled", "0x80300bff", "-1.0f,2.0f,3.0f,-2.0f", 9, 3},
      {"8_8_8_8 unorm", "0xff663300", "0,0.2f,0.4f,1.0f", 10, 0},
      {"32_32", "-1,2", "-1,2,0,1", 11, 5},
      {"16_16_16_16 uscaled", "1|2,3|65535", "1.0f,2.0f,3.0f,65535.0f", 12, 2},
      {"32_32_32", "1,2,3", "1,2,3,1", 13, 4},
      {"32_32_32_32", "1,2,3,4", "1,2,3,4", 14, 7},
  };
  std::vector<Snippet> snippets;
  for (const auto& format : formats) {
    const std::string in_memory = fmt::format("mem0={}", format.memory),
                      in_registers = fmt::format("v0={}", format.registers);
    for (const bool loads : {true, false}) {
      const std::string access =
          fmt::format("buffer_{}_format_xyzw v[0:3], off, s[84:87], 0", loads ? "load" : "store");
      WaveState given;
      assign(given, loads ? in_memory : in_registers);
      for (const std::string& code :
           {fmt::format("t{} format:{}", access, format.data_format | format.number_format << 4),
            fmt::format("s_mov_b32 s87, {} ; {}", 0xfac | format.number_format << 12 | format.data_format << 15,
                        access)}) {
        snippets.push_back(
            modelled(code, {given}, [=](WaveState& wave) { assign(wave, loads ? in_registers : in_memory); }));
        snippets.back().why = format.why;
      }
    }
  }
  run_snippets(snippets);
}

TEST(Buffers, FormattedAccessesOfEachWidth) {
  constexpr u32 kFourUnsignedWords = 12 | 4 << 4;
  std::vector<Snippet> snippets;
  for (u32 count = 1; count <= 4; ++count) {
    for (const bool d16 : {false, true}) {
      for (const std::string_view kind : {"buffer", "tbuffer"}) {
        const auto access = [&](std::string_view verb, u32 offset) {
          return fmt::format("{}_{}_format_{}{:.{}} v[0:{}], off, s[84:87], 0 {} offset:{}", kind, verb,
                             d16 ? "d16_" : "", "xyzw", count, (count - 1) / (d16 ? 2 : 1),
                             kind == "buffer" ? "" : fmt::format("format:{}", kFourUnsignedWords), offset);
        };
        WaveState given;
        assign(given, "mem0=1|2,3|4 v0=0,0,0,0");
        const std::string code = "s_mov_b32 s87, 0x64fac ; " + access("load", 0) + " ; " + access("store", 8);
        snippets.push_back(modelled(code, {given}, [=](WaveState& wave) {
          for (u32 i = 0; i < count; ++i) {
            wave.mem[2 + i / 2] |= (i + 1) << i % 2 * 16;
            for (u32* const v : wave.v) v[d16 ? i / 2 : i] |= (i + 1) << (d16 ? i % 2 * 16 : 0);
          }
        }));
      }
    }
  }
  run_snippets(snippets);
}

TEST(Buffers, FormatsAtTheirLimits) {
  run_cases(
      {
          {"the resource reorders components",
           "s_mov_b32 s87, 0x5402f ; buffer_load_format_xyzw v[0:3], off, s[84:87], 0", "mem0=0x04030201",
           "v0=4,2,0,0"},
          {"stores saturate",
           "tbuffer_store_format_xyzw v[0:3], off, s[84:87], 0 format:[BUF_DATA_FORMAT_8_8_8_8,BUF_NUM_FORMAT_UNORM]",
           "v0=2.0f,-1.0f,0x7fc00000,0.5f", "mem0=0x800000ff"},
          {"the lowest snorm is -1 too",
           "tbuffer_load_format_x v0, off, s[84:87], 0 format:[BUF_DATA_FORMAT_8,BUF_NUM_FORMAT_SNORM]", "mem0=0x80",
           "v0=-1.0f"},
          {"d16 floats are f16",
           "buffer_load_format_d16_hi_x v0, off, s[84:87], 0 ; buffer_store_format_d16_hi_x v1, off, s[84:87], 4",
           "mem0=1.5f v1=0|-2.0h", "v0=0xbeef|1.5h mem1=-2.0f"},
          {"out of range reads zero", "buffer_load_format_x v0, off, s[84:87], 0 offset:1024", "", "v0=0"},
      },
      "gfx90a:sramecc-");
}

}  // namespace
}  // namespace wavetank::test
