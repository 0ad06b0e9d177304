// What every generation must do alike, and what tells them apart at a wave's start.
#include <gmock/gmock.h>

#include "snippet.h"

namespace wavetank::test {
namespace {

TEST(Generations, RunTheCommonInstructions) {
  run_cases(
      {
          {"a sum", "v_add_f32 v0, v1, v2", "v1=1.5f v2=2.0f", "v0=3.5f"},
          {"inactive lanes stay", "v_mul_u32_u24 v0, 3, v14", "exec=0x00f0f00100f0f001", "v0=lane*3"},
          {"a selection", "v_cndmask_b32 v0, v1, v2, VCC", "v1=1 v2=2 vcc=0xffffffff00000002 exec=3", "v0@0=1,2"},
          {"a branch", "s_cbranch_scc1 1 ; s_mov_b32 s0, 1 ; s_mov_b32 s1, 2", "scc=1", "s1=2"},
      },
      targets_between());
}

}  // namespace
}  // namespace wavetank::test
