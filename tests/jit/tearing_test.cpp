// A look-back scan of 8-byte values keeps each with its flag in 16 bytes, which no thread may see half written. Here a
// kernel and the host share such records, and a whole one is four numbers in a row.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "exec/gpu.h"

namespace wavetank::test {
namespace {

using Record = u32 __attribute__((ext_vector_type(4)));

Record record_of(u32 first) { return first + Record{0, 1, 2, 3}; }

struct Layout {
  const char *why, *code;  // It leaves each lane's offset in v9. Some lane's is zero.
  bool overlaps = false;   // Then only the even lanes are aligned.
};
constexpr Layout kLayouts[] = {
    {"one address", "v_mov_b32 v9, 0"},
    {"one address for each 16 lanes", "v_and_b32 v9, 48, v0"},
    {"one active lane", "v_lshlrev_b32 v9, 4, v0\ns_mov_b64 exec, 1"},
    {"contiguous", "v_lshlrev_b32 v9, 4, v0"},
    {"contiguous, with an odd number of lanes", "v_lshlrev_b32 v9, 4, v0\ns_mov_b64 exec, 0x7ffff"},
    {"contiguous, but wrapping round", "v_add_u32 v9, s4, v0\nv_and_b32 v9, 63, v9\nv_lshlrev_b32 v9, 4, v9"},
    {"descending", "v_sub_u32 v9, 63, v0\nv_lshlrev_b32 v9, 4, v9"},
    {"every other record", "v_lshlrev_b32 v9, 5, v0"},
    {"scattered", "v_bfrev_b32 v9, v0\nv_lshrrev_b32 v9, 22, v9"},
    {"half a record apart", "v_lshlrev_b32 v9, 3, v0", true},
};

struct Form {
  const char *start, *load, *store;
};
constexpr const char* kResource = "s_mov_b32 s10, 4096\ns_mov_b32 s11, 0x20000\nv_mov_b32 v8, 0";
constexpr Form kForms[] = {
    {"", "global_load_dwordx4 v[4:7], v9, s[8:9] glc", "global_store_dwordx4 v9, v[4:7], s[8:9]"},
    {"v_add_u32 v10, s8, v9\nv_mov_b32 v11, s9", "flat_load_dwordx4 v[4:7], v[10:11] glc",
     "flat_store_dwordx4 v[10:11], v[4:7]"},
    {kResource, "buffer_load_dwordx4 v[4:7], v9, s[8:11], 0 offen glc",
     "buffer_store_dwordx4 v[4:7], v9, s[8:11], 0 offen"},
    // An index makes the lanes go one by one.
    {kResource, "buffer_load_dwordx4 v[4:7], v[8:9], s[8:11], 0 idxen offen glc",
     "buffer_store_dwordx4 v[4:7], v[8:9], s[8:11], 0 idxen offen"},
};

// The parameter is "jit", or a level of the interpreter's vector instructions.
class Tearing : public testing::TestWithParam<std::string> {
 protected:
  struct Shared {
    Record records[128];
    alignas(64) u32 rounds;
    alignas(64) u32 stop;
    alignas(64) u32 results[64];
  };

  struct Case {
    Layout layout;
    Form form;
    u64 kernel = 0;
  };

  void SetUp() override {
    if (!__builtin_cpu_supports("avx")) GTEST_SKIP() << "this host may itself tear 16 bytes";
  }

  // Each kernel repeats `body` until it is stopped, with the round in s4. Its result is v2.
  std::vector<Case> cases(const char* Form::* access, std::string_view body) {
    constexpr std::string_view kCode = R"(
      s_load_dwordx2 s[8:9], s[0:1], 0
      s_mov_b32 s4, 0
      v_mov_b32 v1, 0
      v_mov_b32 v2, 0
      1: s_add_u32 s4, s4, 1
      {}
      {}
      {}
      v_mov_b32 v3, s4
      global_store_dword v1, v3, s[8:9] offset:{}
      s_load_dword s5, s[8:9], {} glc
      s_cmp_eq_u32 s5, 0
      s_cbranch_scc1 1b
      v_lshlrev_b32 v0, 2, v0
      global_store_dword v0, v2, s[8:9] offset:{})";
    std::vector<Case> all;
    std::vector<KernelText> kernels;
    for (const Layout& layout : kLayouts) {
      for (const Form& form : kForms) {
        all.push_back({layout, form});
        kernels.push_back({fmt::format(kCode, layout.code, form.start, fmt::format(fmt::runtime(body), form.*access),
                                       offsetof(Shared, rounds), offsetof(Shared, stop), offsetof(Shared, results))});
      }
    }
    for (size_t i = 0; const u64 kernel : gpu.load(kernels)) all[i++].kernel = kernel;
    return all;
  }

  // Calls `on_host` with one record after another, until the kernel has often been seen to run meanwhile. On a busy
  // machine that may never be, so there is a time limit too.
  template <typename OnHost>
  void race(const Case& c, OnHost on_host) {
    using Clock = std::chrono::steady_clock;
    constexpr u32 kOverlaps = 1000, kTurnsAtOnce = 16;
    for (volatile Record& record : shared.records) record = record_of(0);
    for (volatile u32& result : shared.results) result = 0;
    shared.rounds = 0;
    shared.stop = 0;
    arguments[0] = reinterpret_cast<u64>(&shared);
    gpu.start(gpu.prepare(c.kernel, address_of(arguments), gpu.compiles() ? "" : GetParam()));
    const Clock::time_point give_up = Clock::now() + std::chrono::seconds(30);
    while (shared.rounds == 0 && Clock::now() < give_up) std::this_thread::sleep_for(std::chrono::microseconds(100));

    const Clock::time_point end = Clock::now() + std::chrono::milliseconds(30);
    for (u32 overlaps = 0, batch = 0; overlaps < kOverlaps && Clock::now() < end; ++batch) {
      const u32 before = shared.rounds;
      // Every layout uses the first record.
      for (u32 turn = 0; turn < kTurnsAtOnce; ++turn) on_host(shared.records[turn % 2 * (batch % 64)]);
      overlaps += shared.rounds != before;
    }
    shared.stop = 1;
    EXPECT_FALSE(gpu.wait());
  }

  Gpu gpu{1, "gfx90a", GetParam() == "jit" ? EngineKind::kJit : EngineKind::kInterpreter};
  std::span<u64> arguments = gpu.allocate<u64>(1);
  volatile Shared& shared = gpu.allocate<Shared>(1)[0];
};

TEST_P(Tearing, ACoherentLoadGetsAWholeRecord) {
  constexpr std::string_view kBody = R"(
    {}
    .irp i, 5, 6, 7
    v_sub_u32 v3, v\i, v4
    v_xor_b32 v3, \i - 4, v3
    v_or_b32 v2, v2, v3
    .endr)";
  for (const Case& c : cases(&Form::load, kBody)) {
    u32 count = 0, torn = 0;
    race(c, [&](volatile Record& record) { record = record_of(count += 4); });
    for (u32 lane = 0; lane < gpu.lanes; lane += c.layout.overlaps ? 2 : 1) torn += shared.results[lane] != 0;
    EXPECT_EQ(torn, 0) << c.layout.why << ": " << c.form.load;
  }
}

TEST_P(Tearing, AStoreLeavesAWholeRecord) {
  // The lanes store the same record, and then each its own.
  constexpr std::string_view kBody = R"(
    v_mov_b32 v4, s4
    .rept 2
    v_add_u32 v5, 1, v4
    v_add_u32 v6, 2, v4
    v_add_u32 v7, 3, v4
    {}
    v_add3_u32 v4, v4, v0, 64
    .endr)";
  for (const Case& c : cases(&Form::store, kBody)) {
    if (c.layout.overlaps) continue;
    u32 torn = 0;
    race(c, [&](const volatile Record& record) {
      const Record seen = record;
      torn += __builtin_reduce_or(seen ^ record_of(seen[0])) != 0;
    });
    EXPECT_EQ(torn, 0) << c.layout.why << ": " << c.form.store;
    EXPECT_NE(Record(shared.records[0])[0], 0) << c.layout.why << ": " << c.form.store << " stored nothing";
  }
}

std::string name_of(const testing::TestParamInfo<std::string>& test) { return test.param; }
INSTANTIATE_TEST_SUITE_P(Compiled, Tearing, testing::Values("jit"), name_of);
INSTANTIATE_TEST_SUITE_P(Interpreted, Tearing, testing::ValuesIn(host_levels()), name_of);

}  // namespace
}  // namespace wavetank::test
