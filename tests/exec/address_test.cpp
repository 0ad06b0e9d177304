// The ways in which memory instructions form their addresses, beyond those that every load and store has.
#include <gtest/gtest.h>

#include "every_target.h"

namespace wavetank::test {
namespace {

TEST(Addresses, OfPairsAndFromTheLane) {
  run_translated_cases({
      {"offsets count elements", "ds_read2_b32 v[0:1], v4 offset0:3 offset1:1 ; ds_read2_b64 v[8:11], v4 offset0:2",
       "v4=4 lds1=1,2,3,4,5,6 m0=-1", "v0=4,2 v8=5,6,1,2"},
      {"neighbours", "ds_read2_b32 v[0:1], v4 offset0:1 offset1:2 ; ds_read2_b64 v[8:11], v4 offset1:1",
       "v4=4 lds1=1,2,3,4 m0=-1", "v0=2,3 v8=1,2,3,4"},
      {"either half may overwrite the address", "ds_read2_b32 v[0:1], v0 offset1:2 ; ds_read2_b32 v[2:3], v3 offset1:2",
       "v0=4 v3=4 lds1=40,0,50 m0=-1", "v0=40,50,40,50"},
      {"st64 counts 64 elements",
       "ds_read2st64_b32 v[0:1], v4 offset0:1 offset1:3 ; ds_read2st64_b64 v[8:11], v4 offset0:1",
       "v4=8 lds2=1,2 lds66=3 lds130=4,5 lds194=6 m0=-1", "v0=3,6 v8=4,5,1,2"},
      {"writes likewise", "ds_write2_b32 v4, v0, v3 offset0:9 offset1:7 ; ds_write2_b64 v4, v[2:3], v[0:1] offset1:1",
       "v0=1,2,3,4,8 m0=-1", "lds2=3,4,1,2 lds9=4 lds11=1"},
      {"and with st64",
       "ds_write2st64_b32 v4, v0, v1 offset0:1 offset1:3 ; ds_write2st64_b64 v4, v[0:1], v[2:3] offset1:1",
       "v0=1,2,3,4,8 m0=-1", "lds66=1 lds194=2 lds2=1,2 lds130=3,4"},
      {"equal offsets store the first value", "ds_write2_b32 v4, v0, v1 offset0:1 offset1:1", "v0=1,2 v4=0 m0=-1",
       "lds1=1"},
      {"one of a pair may be out of range", "ds_read2st64_b32 v[0:1], v4 offset1:8", "v4=4 lds1=9 m0=-1", "v0=9,0"},

      {"addtid starts at M0's low bits", "ds_write_addtid_b32 v0 offset:8 ; ds_read_addtid_b32 v1 offset:12",
       "m0=0x100004 v0=lane*10 exec=0xe", "lds4=10,20,30 v1@1=20,30,0"},
      {"or in memory at the base",
       "global_store_dword_addtid v0, s[84:85] offset:8 ; global_load_dword_addtid v1, s[84:85] offset:12",
       "m0=64 v0=lane*10 exec=0xe", "mem3=10,20,30 v1@1=20,30,0"},
  });
}

TEST(Addresses, InLdsStopAtM0OnGfx8) {
  constexpr const char* kEveryKind = "ds_write_b32 v0, v1 ; ds_add_u32 v0, v1 offset:16 ; ds_read_b32 v4, v0 offset:4";
  run_translated_cases(
      {{"a limit of 8 bytes", kEveryKind, "v0=lane*4 v1=7 m0=8 lds2=1,1 exec=7", "lds0=7,7 v4@0=7,0,0"},
       {"compilers leave M0 unset for a flat address", "flat_store_dword v[2:3], v1", "v1=7 v2=8 v3=0x10000 m0=0",
        "lds2=7"},
       {"it is the start of a dword that counts", "ds_read_b32 v1, v0", "v0=4 m0=7 lds1=9", "v1=9"},
       {"also for an address that comes from the lane", "v_lshlrev_b32 v16, 2, v14 ; ds_write_b32 v16, v1", "v1=7 m0=8",
        "lds0=7,7"}},
      {"gfx803"});
  run_translated_cases({{"there is no limit", "ds_write_b32 v0, v1", "v0=8 v1=7 m0=0", "lds2=7"}},
                       some_targets_between(Gfx::k9));
}

TEST(Addresses, InScratch) {
  run_translated_cases({{"soffset counts bytes of the wave, as a stack pointer does",
                         "s_movk_i32 s16, 8 * lanes ; buffer_store_dword v14, off, s[88:91], s16 offset:4 ; "
                         "buffer_load_dword v0, v1, s[88:91], 0 offen",
                         "v1=12", "v0=lane"}},
                       {"gfx803", "gfx90a", "gfx1030", "gfx1030 wave64"});
  run_translated_cases(
      {{"scratch interleaves the lanes' dwords",
        "s_mov_b32 s16, 4 ; scratch_store_dword off, v14, s16 offset:4 ; s_mov_b64 s[16:17], flat_scratch ; "
        "global_load_dword v0, v1, s[16:17] offset:512",
        "v1=lane*4", "v0=lane"}},
      {"gfx900", "gfx90a"});
  run_translated_cases({{"FLAT_SCRATCH has a work-item's size", "s_mov_b32 s0, flat_scratch_lo", "", "s0=256"},
                        {"and the wave's place in units of 256 bytes",
                         "s_add_u32 flat_scratch_hi, flat_scratch_hi, 2 ; flat_store_dword v[2:3], v14 ; "
                         "buffer_load_dword v0, off, s[88:91], 0 offset:12",
                         "v2=4,0x20000", "v0=lane"}},
                       {"gfx803"});

  const Targets architected = {"gfx942", "gfx1100", "gfx1200 wave64", "gfx1250"};
  run_translated_cases(
      {{"a scalar and a vector offset may come together, or neither",
        "scratch_store_dword v1, v14, s0 offset:-4 ; scratch_load_dword v0, off, off offset:20", "s0=8 v1=16",
        "v0=lane"},
       {"one may be negative", "scratch_store_dword v1, v14, s0 ; scratch_load_dword v0, off, off offset:4",
        "s0=8 v1=-4", "v0=lane"}},
      architected);
}

TEST(Addresses, FlatOnesReachAllThreeSpacesAtOnce) {
  run_translated_cases(
      {{"lane 0 reads LDS, and lane 2 scratch",
        "s_mov_b64 s[16:17], src_shared_base ; s_mov_b64 s[18:19], src_private_base ; v_mov_b32 v16, 0 ; "
        "scratch_store_dword v16, v1, off offset:4 ; v_mov_b32 v16, v12 ; v_mov_b32 v17, v13 ; "
        "v_writelane_b32 v16, 0, 0 ; v_writelane_b32 v17, s17, 0 ; v_writelane_b32 v16, 0, 2 ; v_writelane_b32 v17, "
        "s19, 2 ; "
        "flat_load_dword v0, v[16:17] offset:4",
        "v1=3 lds1=1 mem1=2", "v0=2 v0@0=1,2,3"}},
      some_targets_between(Gfx::k9, Gfx::k12));
  run_translated_cases(
      {{"from gfx12 their offset is signed",
        "v_mad_u64_u32 v[16:17], s[16:17], 8, 1, v[12:13] ; flat_load_dword v0, v[16:17] offset:-4", "mem1=7", "v0=7"}},
      some_targets_between(Gfx::k12));
}

TEST(Addresses, OnGfx1250) {
  run_translated_cases(
      {
          {"an offset from a base is signed", "global_load_dword v0, v1, s[84:85] offset:12", "v1=-8 mem1=7", "v0=7"},
          {"scaling multiplies it, and not the instruction's",
           "global_load_dwordx3 v[4:6], v1, s[84:85] offset:4 scale_offset", "v1=2 mem7=1,2,3", "v4=1,2,3"},
          {"by the size in memory",
           "global_load_ushort v0, v1, s[84:85] scale_offset ; flat_store_byte v1, v1, s[84:85] scale_offset",
           "v1=3 mem1=0|9", "v0=9 mem0=0x03000000"},
          {"of an atomic too", "global_atomic_cmpswap v1, v[2:3], s[84:85] scale_offset", "v1=3,7,0", "mem3=7"},
          {"it may pass 32 bits", "s_sub_u32 s85, s85, 1 ; global_load_dwordx2 v[4:5], v1, s[84:85] scale_offset",
           "v1=0x20000001 mem2=1,2", "v4=1,2"},
          {"or go below the base", "s_add_u32 s85, s85, 1 ; global_load_dword v0, v1, s[84:85] scale_offset",
           "v1=0xc0000001 mem1=7", "v0=7"},
          {"it may come from the lane",
           "v_sub_u32 v16, 3, v14 ; global_store_dword v16, v0, s[84:85] offset:112 scale_offset ; global_load_dword "
           "v1, v14, s[84:85] scale_offset",
           "v0=9", "v1=9 mem0=9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9"},
          {"a base may be an aperture",
           "s_mov_b64 s[16:17], src_shared_base ; flat_load_dword v0, v1, s[16:17] scale_offset", "v1=2 lds2=7",
           "v0=7"},
          {"scratch scales its vector offset alone",
           "scratch_store_dwordx2 v1, v[2:3], s0 scale_offset ; scratch_load_dword v0, off, off offset:24",
           "s0=4 v1=2,5,6", "v0=6"},
          {"a private pointer says which lane's it is",
           "scratch_store_dword off, v14, off offset:8 ; s_mov_b64 s[16:17], src_flat_scratch_base_lo ; v_mov_b32 v16, "
           "s16 ; "
           "v_lshl_add_u32 v17, v1, 20, s17 ; flat_load_dword v0, v[16:17] offset:8",
           "v1=5", "v0=5"},
          {"its top six bits tell it from global and shared ones",
           "s_mov_b64 s[16:17], src_shared_base ; s_xor_b32 s16, s85, src_flat_scratch_base_hi ; s_xor_b32 s17, s17, "
           "src_flat_scratch_base_hi ; "
           "s_min_u32 s16, s16, s17 ; s_cmp_ge_u32 s16, 0x4000000",
           "", "scc=1"},
      },
      {"gfx1250"});
}

TEST(Addresses, OfBlocks) {
  run_translated_cases({
      {"M0 selects registers, and the others leave holes", "global_store_block v11, v[0:31], s[84:85] offset:4",
       "m0=0x4005 v0=1,2,3 v11=4 mem3=9 exec=8", "mem2=1,9,3 mem16=3"},
      {"a load keeps the others", "global_load_block v[0:31], v11, s[84:85]", "m0=0xa v11=4 mem1=1,2,3,4", "v1=2 v3=4"},
      {"it may overwrite its address", "v_mov_b32 v0, v12 ; v_mov_b32 v1, v13 ; global_load_block v[0:31], v[0:1], off",
       "m0=7 mem0=1,2,3", "v0=1,2,3"},
      {"the 32nd counts too", "v_mov_b32 v63, 7 ; global_store_block v11, v[32:63], s[84:85]", "m0=0x80000000 v11=0",
       "mem31=7"},
      {"in scratch, where registers that are not selected need not exist",
       "v_mov_b32 v61, v14 ; scratch_store_block off, v[60:91], s0 ; scratch_load_block v[0:31], off, s0", "m0=2 s0=8",
       "v1=lane"},
  });
}

// Lowering drops a lane number that it thinks nothing reads.
TEST(Addresses, OfABlockThatRunsPastTheLastRegister) {
  Gpu gpu(1, "gfx1250");
  const std::span<u32> out = gpu.allocate<u32>(gpu.lanes);
  gpu.finish(gpu.prepare({R"(
    v_lshlrev_b32 v1, 2, v0
    s_mov_b32 m0, 1
    s_set_vgpr_msb 0xcc
    v_mbcnt_lo_u32_b32 v232, -1, 7
    global_store_block v1, v[232:263], s[0:1])",
                          "next_free_vgpr=1024"},
                         address_of(out)));
  for (u32 lane = 0; lane < out.size(); ++lane) EXPECT_EQ(out[lane], lane + 7);
}

TEST(Addresses, OfLoadsStraightIntoLds) {
  constexpr const char* kSmall = "m0=16 v0=lane*4 mem0=0x8081,0x0102 exec=3";
  constexpr const char* kWide = "m0=16 v0@0=16,0 mem1=1,2,3,4,5,6,7,8 exec=3";
  run_translated_cases(
      {{"the offset applies to both", "buffer_load_dword v0, s[84:87], 0 offen offset:4 lds",
        "m0=16 v0@0=4,0 mem1=7,8 exec=3", "lds5=8,7"},
       {"each lane has a dword", "buffer_load_sbyte v0, s[84:87], 0 offen lds", kSmall, "lds4=-127,2"},
       {"out of range writes zero", "buffer_load_dword v0, s[84:87], 0 offen lds", "v0=1024 lds0=1 exec=1", "lds0=0"},
       {"a store can come from it", "buffer_store_lds_dword s[84:87], 0 offset:4 lds", "m0=16 lds7=9 exec=4",
        "mem1=9"}},
      targets_between(Gfx::k8, Gfx::k103));
  run_translated_cases({{"a modifier of a global load", "global_load_sbyte v0, s[84:85] lds", kSmall, "lds4=-127,2"}},
                       {"gfx900", "gfx90a", "gfx1030"});
  run_translated_cases(
      {
          {"an opcode of its own", "global_load_lds_ubyte v0, s[84:85]", kSmall, "lds4=0x81,2"},
          {"signed", "global_load_lds_sbyte v0, s[84:85]", kSmall, "lds4=-127,2"},
          {"16 bits", "global_load_lds_ushort v0, s[84:85]", kSmall, "lds4=0x8081,0x102"},
          {"signed", "global_load_lds_sshort v0, s[84:85]", kSmall, "lds4=0xffff8081,0x102"},
          {"with an address from the lane", "v_lshlrev_b32 v16, 2, v14 ; global_load_lds_dword v16, s[84:85]",
           "m0=8 mem0=1,2 mem63=3", "lds2=1,2 lds65=3"},
          {"three dwords leave the fourth", "global_load_lds_dwordx3 v0, s[84:85] offset:4", kWide,
           "lds5=5,6,7,0,1,2,3"},
          {"four", "global_load_lds_dwordx4 v0, s[84:85] offset:4", kWide, "lds5=5,6,7,8,1,2,3,4"},
          {"from scratch",
           "scratch_store_dword off, v0, off ; scratch_load_lds_ubyte off, off ; s_movk_i32 m0, 4 ; "
           "scratch_load_lds_sbyte off, off ; "
           "s_movk_i32 m0, 8 ; scratch_load_lds_ushort off, off ; s_movk_i32 m0, 12 ; scratch_load_lds_sshort off, off "
           "; "
           "s_movk_i32 m0, 16 ; scratch_load_lds_dword off, off",
           "v0=0x18081 exec=1", "m0=16 lds0=0x81,-127,0x8081,0xffff8081,0x18081"},
      },
      targets_between(Gfx::k942, Gfx::k950));
  run_translated_cases({{"four dwords from a buffer", "buffer_load_dwordx4 v0, s[84:87], 0 offen offset:4 lds", kWide,
                         "lds5=5,6,7,8,1,2,3,4"}},
                       {"gfx950"});
}

// v0 is the LDS address and v1 the offset in memory.
TEST(Addresses, OfAsynchronousAndClusterCopies) {
  constexpr const char* kFromMemory = "v0@0=32,0 v1@0=0,16 mem1=0x101,2,3,4,5,6,7,8 exec=3";
  constexpr const char* kFromLds = "v0@0=0,16 v1@0=32,0 lds1=0x101,2,3,4,5,6,7,8 exec=3";
  run_translated_cases(
      {
          {"a byte stays a byte", "global_load_async_to_lds_b8 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=1 lds1=5"},
          {"the offset applies to both", "global_load_async_to_lds_b32 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=0x101 lds1=5"},
          {"two dwords", "global_load_async_to_lds_b64 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=0x101,2 lds1=5,6"},
          {"four", "global_load_async_to_lds_b128 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=0x101,2,3,4 lds1=5,6,7,8"},
          {"an LDS address that nothing else reads is still worked out",
           "v_lshlrev_b32 v16, 3, v14 ; global_load_async_to_lds_b32 v16, v14, s[84:85] scale_offset ; ds_read_b32 v0, "
           "v16 ; v_mov_b32 v16, 0",
           "mem1=7 mem31=8", "lds2=7 lds62=8 v0=0 v0@1=7 v0@31=8"},
          {"a byte back", "global_store_async_from_lds_b8 v1, v0, s[84:85] offset:4", kFromLds, "mem9=1 mem1=5"},
          {"a dword", "global_store_async_from_lds_b32 v1, v0, s[84:85] offset:4", kFromLds, "mem9=0x101 mem1=5"},
          {"two", "global_store_async_from_lds_b64 v1, v0, s[84:85] offset:4", kFromLds, "mem9=0x101,2 mem1=5,6"},
          {"four", "global_store_async_from_lds_b128 v1, v0, s[84:85] offset:4", kFromLds,
           "mem9=0x101,2,3,4 mem1=5,6,7,8"},
          {"a cluster of one copies for itself", "cluster_load_async_to_lds_b8 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=1 lds1=5"},
          {"a dword", "cluster_load_async_to_lds_b32 v0, v1, s[84:85] offset:4", kFromMemory, "lds9=0x101 lds1=5"},
          {"two", "cluster_load_async_to_lds_b64 v0, v1, s[84:85] offset:4", kFromMemory, "lds9=0x101,2 lds1=5,6"},
          {"four", "cluster_load_async_to_lds_b128 v0, v1, s[84:85] offset:4", kFromMemory,
           "lds9=0x101,2,3,4 lds1=5,6,7,8"},
          {"and loads for itself",
           "cluster_load_b32 v0, v[12:13], off ; cluster_load_b64 v[2:3], v[12:13], off ; cluster_load_b128 v[4:7], "
           "v[12:13], off",
           "mem0=1,2,3,4 m0=1", "v0=1 v2=1,2,1,2,3,4"},
          {"a monitored load is a load",
           "global_load_monitor_b32 v0, v[12:13], off ; global_load_monitor_b64 v[2:3], v[12:13], off ; "
           "global_load_monitor_b128 v[4:7], v[12:13], off",
           "mem0=1,2,3,4", "v0=1 v2=1,2,1,2,3,4"},
          {"also a flat one",
           "flat_load_monitor_b32 v0, v[12:13] ; flat_load_monitor_b64 v[2:3], v[12:13] ; flat_load_monitor_b128 "
           "v[4:7], v[12:13]",
           "mem0=1,2,3,4", "v0=1 v2=1,2,1,2,3,4"},
      },
      {"gfx1250"});
}

TEST(Addresses, OfScalarInstructions) {
  constexpr const char* kCounting = "s14=8 mem0=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18";
  run_translated_cases({
      {"each width",
       "s_load_dword s0, s[84:85], 4 ; s_load_dwordx2 s[2:3], s[84:85], s14 ; s_load_dwordx4 s[4:7], s[84:85], 12",
       kCounting, "s0=1 s2=2,3,3,4,5,6"},
      {"three", "s_load_b96 s[0:2], s[84:85], 4 ; s_buffer_load_b96 s[4:6], s[84:87], s14", kCounting,
       "s0=1,2,3 s4=2,3,4"},
      {"eight", "s_load_dwordx8 s[4:11], s[84:85], 4 glc", kCounting, "s4=1,2,3,4,5,6,7,8"},
      {"sixteen, over the offset", "s_load_dwordx16 s[0:15], s[84:85], s14", kCounting,
       "s0=2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"},
      {"the low bits of an address are ignored", "s_load_dword s0, s[84:85], 7", kCounting, "s0=1"},
      {"bytes and halves are extended",
       "s_load_u8 s0, s[84:85], 1 ; s_load_i8 s1, s[84:85], 1 ; s_load_u16 s2, s[84:85], 2 ; s_load_i16 s3, s[84:85], "
       "2",
       "mem0=0x8182fe01", "s0=0xfe,-2,0x8182,0xffff8182"},
      {"from a buffer too",
       "s_buffer_load_u8 s0, s[84:87], 1 ; s_buffer_load_i8 s1, s[84:87], s4 ; s_buffer_load_u16 s2, s[84:87], 2 ; "
       "s_buffer_load_i16 s3, s[84:87], 2",
       "mem0=0x8182fe01 s4=1", "s0=0xfe,-2,0x8182,0xffff8182"},
      {"VCC can take a load", "s_load_dword vcc_lo, s[84:85], 4", kCounting, "vcc=1"},
      {"through a buffer",
       "s_buffer_load_dword s0, s[84:87], 4 ; s_buffer_load_dwordx2 s[2:3], s[84:87], s14 ; s_buffer_load_dwordx4 "
       "s[4:7], s[84:87], 12",
       kCounting, "s0=1 s2=2,3,3,4,5,6"},
      {"wide", "s_buffer_load_dwordx16 s[0:15], s[84:87], 8", kCounting, "s0=2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17"},
      {"each dword is range-checked", "s_buffer_load_dwordx8 s[0:7], s[84:87], 1004", "mem251=1,2,3,4,5",
       "s0=1,2,3,4,5,0,0,0"},
      {"EXEC does not matter", "s_buffer_load_dword s0, s[84:87], 0", "mem0=5 exec=0", "s0=5"},
      {"stores",
       "s_store_dword s3, s[84:85], 0 ; s_store_dwordx2 s[0:1], s[84:85], s3 ; s_store_dwordx4 s[0:3], s[84:85], 16",
       "s0=1,2,3,4 exec=0", "mem0=4,1,2 mem4=1,2,3,4"},
      {"buffer stores stop at the end",
       "s_mov_b32 s86, 24 ; s_buffer_store_dword s2, s[84:87], 0 ; s_buffer_store_dwordx2 s[0:1], s[84:87], s3 ; "
       "s_buffer_store_dwordx4 s[0:3], s[84:87], 16",
       "s0=1,2,3,4", "mem0=3,1,2,0,1,2"},
      {"a scratch offset register counts 64 bytes",
       "s_scratch_store_dword s0, s[84:85], s0 ; s_scratch_store_dwordx2 s[0:1], s[84:85], s1 ; "
       "s_scratch_store_dwordx4 s[0:3], s[84:85], 4",
       "s0=1,2,3,4", "mem16=1 mem32=1,2 mem1=1,2,3,4"},
      {"in loads too",
       "s_scratch_load_dword s1, s[84:85], s14 ; s_scratch_load_dwordx2 s[2:3], s[84:85], s14 ; s_scratch_load_dwordx4 "
       "s[4:7], s[84:85], s14 offset:4",
       "s14=1 mem16=1,2,3,4,5", "s1=1,1,2,2,3,4,5"},
  });
  run_translated_cases({{"a register and an offset add up",
                         "s_load_dword s0, s[84:85], s14 offset:4 ; s_buffer_load_dword s1, s[84:87], s14 offset:8",
                         kCounting, "s0=3,4"},
                        {"an offset may be negative", "s_load_dword s0, s[84:85], s14 offset:-4", kCounting, "s0=1"}},
                       some_targets_between(Gfx::k9));
  run_translated_cases({{"with a stride the size counts records, which are not swizzled",
                         "s_or_b32 s85, s85, 0x80080000 ; s_mov_b32 s86, 2 ; s_buffer_load_dwordx4 s[0:3], s[84:87], 4",
                         kCounting, "s0=1,2,3,0 scc=1"}},
                       some_targets_between(Gfx::k8, Gfx::k12));
  run_translated_cases(
      {{"a register is scaled by the whole size",
        "s_load_dwordx2 s[0:1], s[84:85], s14 offset:4 scale_offset ; s_load_u16 s2, s[84:85], s14 scale_offset",
        kCounting, "s0=17,18,4"}},
      {"gfx1250"});
}

// The registers hold a marker, which is no address.
TEST(Addresses, OfHintsNeverFault) {
  std::vector<Snippet> snippets;
  for (const char* hint : {"s_dcache_inv",
                           "s_dcache_inv_vol",
                           "s_dcache_wb",
                           "s_dcache_wb_vol",
                           "s_gl1_inv",
                           "s_dcache_discard s[0:1], 0",
                           "s_dcache_discard_x2 s[0:1], 0",
                           "s_atc_probe 7, s[0:1], 0",
                           "s_atc_probe_buffer 7, s[0:3], 0",
                           "s_prefetch_data s[0:1], 0, s2, 7",
                           "s_prefetch_inst s[0:1], 0, s2, 7",
                           "s_prefetch_data_pc_rel 0, s2, 7",
                           "s_prefetch_inst_pc_rel 0, s2, 7",
                           "s_buffer_prefetch_data s[0:3], 0, s4, 7",
                           "global_prefetch_b8 v[0:1], off",
                           "flat_prefetch_b8 v[0:1]",
                           "buffer_wbinvl1",
                           "buffer_wbinvl1_vol",
                           "buffer_invl2",
                           "buffer_wbl2",
                           "buffer_inv",
                           "buffer_gl0_inv",
                           "buffer_gl1_inv",
                           "global_inv",
                           "global_wb",
                           "global_wbinv",
                           "ds_nop"})
    snippets.push_back(modelled(hint, {WaveState()}, [](WaveState& /*unchanged*/) {}));
  run_translated(snippets);
}

}  // namespace
}  // namespace wavetank::test
