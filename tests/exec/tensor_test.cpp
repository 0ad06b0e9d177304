// gfx1250's tensor instructions. The tensor is `mem`, and the descriptor is in s[16:35].
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "every_target.h"

namespace wavetank::test {
namespace {

// Bits of the first dwords of the first two groups.
constexpr u32 kActive = 1, kWideIndices = 1 << 30, kGather = 1u << 31;
constexpr u32 kHalves = 1 << 16, kDwords = 2 << 16, kArrives = 1 << 18, kRepeats = 1 << 19, kPads = 1 << 20;

struct Descriptor {
  u32 kind = kActive, flags = kDwords, lds_address = 0, barrier = 0;
  std::array<u32, 3> extents{}, tile{};
  std::array<u32, 2> strides{};
  std::array<u32, 8> rest{};  // The last two groups, apart from the third extent.
};

std::string code_of(const char* operation, const Descriptor& d) {
  std::string code =
      fmt::format("s_mov_b32 s16, {} ; s_mov_b32 s17, {} ; s_mov_b64 s[18:19], s[84:85] ; s_bitset1_b32 s19, 31",
                  d.kind, d.lds_address);
  std::vector<u32> words = {d.flags,
                            d.barrier / 8 | d.extents[0] << 16,
                            d.extents[1] << 16,
                            d.tile[0] << 16,
                            d.tile[1] | d.tile[2] << 16,
                            d.strides[0],
                            d.strides[1] << 16,
                            0};
  words.insert(words.end(), d.rest.begin(), d.rest.end());
  words[8] |= d.extents[2];
  for (size_t i = 0; i < words.size(); ++i) code += fmt::format(" ; s_mov_b32 s{}, {}", 20 + i, words[i]);
  const bool is_long = d.extents[2] != 0 || d.rest != std::array<u32, 8>{};
  return fmt::format("{} ; {} s[16:19], s[20:27]{}", code, operation, is_long ? ", s[28:31], s[32:35]" : "");
}

struct TensorCase {
  const char* why;
  Descriptor descriptor;
  const char* result;
};

// Dword i of `mem` is 100 + i, and of LDS 500 + i.
void run_tensor_cases(const char* operation, std::initializer_list<TensorCase> cases) {
  WaveState given;
  given.exec = 0;
  for (u32 i = 0; i < std::size(given.mem); ++i) given.mem[i] = 100 + i, given.lds[i] = 500 + i;
  assign(given, "lds200=0,3");
  std::vector<Snippet> snippets;
  for (const TensorCase& c : cases) {
    snippets.push_back(
        modelled(code_of(operation, c.descriptor), {given}, [&c](WaveState& wave) { assign(wave, c.result); }));
    snippets.back().why = c.why;
  }
  run_together(snippets, "gfx1250");
}

TEST(Tensors, Loads) {
  run_tensor_cases(
      "tensor_load_to_lds",
      {
          {"one dimension", {.lds_address = 8, .extents = {9}, .tile = {3}}, "lds2=100,101,102"},
          {"rows are packed", {.extents = {9, 9}, .tile = {2, 3}, .strides = {10}}, "lds0=100,101,110,111,120,121"},
          {"zeros lie outside the tensor",
           {.extents = {2, 2}, .tile = {3, 3}, .strides = {10}},
           "lds0=100,101,0,110,111,0,0,0,0"},
          {"strides count elements",
           {.flags = kHalves, .extents = {9, 9}, .tile = {1, 2}, .strides = {10}},
           "lds0=100|105"},
          {"three dimensions", {.extents = {9, 9, 9}, .tile = {1, 2, 2}, .strides = {10, 50}}, "lds0=100,110,150,160"},
          {"five",
           {.extents = {1, 1, 1}, .tile = {1, 1, 1}, .rest = {0, 2, 7, 2 << 16, 20, 1 << 16, 2 << 16, 0}},
           "lds0=100,107,0,0"},
          {"a gap of one dword after every four",
           {.flags = kDwords | kPads | 1 << 22, .extents = {9, 9}, .tile = {3, 2}, .strides = {10}},
           "lds0=100,101,102,110 lds5=111,112"},
          {"a tile repeats 20 elements on in memory and 8 in LDS, until the tensor ends",
           {.flags = kDwords | kRepeats,
            .extents = {9, 3},
            .tile = {1, 2},
            .strides = {10},
            .rest = {0, 8, 20, 1 << 16}},
           "lds0=100,110 lds8=120,0"},
          {"listed rows",
           {.kind = kActive | kGather, .extents = {9, 5}, .tile = {2, 3}, .strides = {10}, .rest = {4 | 1 << 16, 5}},
           "lds0=140,141,110,111,0,0"},
          {"listed in dwords",
           {.kind = kActive | kGather | kWideIndices,
            .extents = {9, 9},
            .tile = {1, 5},
            .strides = {10},
            .rest = {4, 3, 2, 1, 7}},
           "lds0=140,130,120,110,170"},
          {"a barrier hears of the end",
           {.flags = kDwords | kArrives, .barrier = 800, .extents = {9}, .tile = {1}},
           "lds0=100 lds200=0xe0000003"},
          {"unless there is no tensor",
           {.kind = 0, .flags = kDwords | kArrives, .barrier = 800, .extents = {9}, .tile = {1}},
           ""},
          {"an LDS address does not wrap", {.lds_address = -4u, .extents = {9}, .tile = {9}}, ""},
      });
}

// 150 dwords are more than the lanes move at once, and end in the middle of a lane's share.
TEST(Tensors, LongRows) {
  std::string loaded = "lds0=100";
  for (u32 i = 1; i < 190; ++i) loaded += fmt::format(",{}", i < 150 ? 100 + i : 0);
  run_tensor_cases("tensor_load_to_lds",
                   {{"with zeros after them", {.extents = {150}, .tile = {190}}, loaded.c_str()}});
}

TEST(Tensors, Stores) {
  run_tensor_cases(
      "tensor_store_from_lds",
      {
          {"rows are spread",
           {.lds_address = 4, .extents = {9, 9}, .tile = {2, 2}, .strides = {10}},
           "mem0=501,502 mem10=503,504"},
          {"nothing goes outside the tensor",
           {.extents = {1, 2}, .tile = {2, 3}, .strides = {10}},
           "mem0=500 mem10=502"},
          {"there are no gaps", {.flags = kDwords | kPads, .extents = {9}, .tile = {3}}, "mem0=500,501,502"},
          {"listed rows",
           {.kind = kActive | kGather, .extents = {9, 5}, .tile = {1, 2}, .strides = {10}, .rest = {4 | 1 << 16}},
           "mem40=500 mem10=501"},
          {"beyond LDS are zeros", {.lds_address = 1 << 20, .extents = {9}, .tile = {2}}, "mem0=0,0"},
      });
}

}  // namespace
}  // namespace wavetank::test
