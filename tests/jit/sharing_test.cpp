// What another thread sees of compiled code's loads and stores. The races are the point, and the kernel's side of them
// cannot be marked as atomic.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "exec/gpu.h"

namespace wavetank::test {
namespace {

class Sharing : public testing::Test {
 protected:
  // Runs `body` with s4 counting down to 1, while the host repeats `on_host`. The shared page is at s[8:9], and v2 is
  // returned.
  template <typename OnHost>
  std::span<u32> race(std::string_view start, std::string_view body, u32 rounds, OnHost on_host) {
    constexpr std::string_view kCode = R"(
      s_mov_b32 s4, {}
      s_mov_b32 s8, {}
      s_mov_b32 s9, {}
      v_mov_b32 v2, 0
      {}
      1: {}
      s_sub_u32 s4, s4, 1
      s_cmp_eq_u32 s4, 0
      s_cbranch_scc0 1b
      v_lshlrev_b32 v0, 2, v0
      global_store_dword v0, v2, s[0:1])";
    const std::span<u32> results = gpu.allocate<u32>(64);
    const Launch launch =
        gpu.prepare({fmt::format(kCode, rounds, u32(address_of(shared)), address_of(shared) >> 32, start, body)},
                    address_of(results));
    const std::jthread host([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) on_host();
    });
    gpu.finish(launch);
    return results;
  }

  Gpu gpu{1, "gfx90a", EngineKind::kJit};
  std::span<u64> shared = gpu.allocate<u64>(512);
};

// As a flag and its value are in a look-back scan. The kernel and the host each write pairs of a count and its float.
TEST_F(Sharing, EightBytesAtOneAddressAreNeverTorn) {
  constexpr std::string_view kBody = R"(
    {}
    v_cvt_u32_f32 v5, v5
    v_xor_b32 v4, v4, v5
    v_or_b32 v2, v2, v4
    v_mov_b32 v6, s4
    v_cvt_f32_u32 v7, s4
    global_store_dwordx2 v1, v[6:7], s[8:9])";
  const auto pair_of = [](u32 count) { return u64{std::bit_cast<u32>(float(count))} << 32 | count; };
  const std::atomic_ref place(shared[0]);
  for (const char* load : {"global_load_dwordx2 v[4:5], v1, s[8:9] glc",
                           "s_load_dwordx4 s[12:15], s[8:9], 0 glc\nv_mov_b32 v4, s12\nv_mov_b32 v5, s13",
                           "s_dcache_inv\ns_load_dwordx2 s[12:13], s[8:9], 0\nv_mov_b32 v4, s12\nv_mov_b32 v5, s13"}) {
    u64 torn = 0;
    u16 count = 0;
    const std::span<u32> differences = race("v_mov_b32 v1, 0", fmt::format(kBody, load), 4'000'000, [&] {
      const u64 seen = place.load(std::memory_order_relaxed);
      place.store(pair_of(++count), std::memory_order_relaxed);
      torn += seen != pair_of(u32(seen));
    });
    EXPECT_THAT(differences, testing::Each(0)) << load;
    EXPECT_EQ(torn, 0) << load;
  }
}

// The host takes lane 6's messages out of their box, and must get none twice.
TEST_F(Sharing, ALaneStoresOnlyOnce) {
  const struct {
    const char *why, *start, *store;
  } cases[] = {
      {"the active lanes do not fill whole vectors", "v_lshlrev_b32 v4, 2, v0\ns_mov_b64 exec, 0x1fff",
       "global_store_dword v4, v6, s[8:9]"},
      {"the second half is at the allocation's end",
       "v_lshrrev_b32 v4, 5, v0\nv_mul_u32_u24 v4, 3840, v4\nv_lshl_add_u32 v4, v0, 2, v4",
       "global_store_dword v4, v6, s[8:9]"},
      {"the second half is in LDS",
       "s_mov_b64 s[10:11], src_shared_base\nv_lshl_add_u32 v4, v0, 2, s8\nv_mov_b32 v5, s11\n"
       "s_mov_b32 exec_hi, 0\nv_mov_b32 v5, s9\ns_mov_b32 exec_hi, -1",
       "flat_store_dword v[4:5], v6"},
  };
  const std::atomic_ref box(shared[3]);
  for (const auto& c : cases) {
    u32 last = 0, repeats = 0;
    box = 0;
    race(c.start, fmt::format("v_mov_b32 v6, s4\n{}", c.store), 300'000, [&] {
      if (const u32 message = box.exchange(0); message != 0) repeats += std::exchange(last, message) == message;
    });
    EXPECT_EQ(repeats, 0) << c.why;
  }
}

}  // namespace
}  // namespace wavetank::test
