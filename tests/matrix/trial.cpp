#include "trial.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "isa/decoder.h"

namespace wavetank::test {
namespace {

std::string repeated(u32 first, u32 end, u32 stride, std::string_view pattern) {
  std::string text;
  for (u32 i = first; i < end; i += stride) text += fmt::format(fmt::runtime(pattern), i, i + 3, i * 4) + '\n';
  return text;
}

KernelText kernel_of(const Trial& trial, const std::string& target) {
  const std::string all_lanes = lanes_of(target) == 64 ? "s_mov_b64 exec, -1\n" : "s_mov_b32 exec_lo, -1\n";
  const u32 mirrored = trial.uses_agprs ? kPositions : 0;
  std::string code = trial.code;
  for (size_t at = 0; (at = code.find(" ; ")) != std::string::npos;) code.replace(at, 3, "\n");
  return {
      fmt::format("v_mul_u32_u24 v104, {}, v0\n", Registers::kCount * 4) +
          repeated(0, Registers::kCount, 4, "global_load_dwordx4 v[{}:{}], v104, s[0:1] offset:{}") +
          repeated(kC, mirrored, 1, "v_accvgpr_write_b32 a{0}, v{0}") + code + '\n' + all_lanes +
          repeated(kC, mirrored, 1, "v_accvgpr_read_b32 v{0}, a{0}") +
          repeated(0, Registers::kCount, 4, "global_store_dwordx4 v104, v[{}:{}], s[0:1] offset:{}"),
      std::string("float_denorm_mode_32=3 ") +
          (processor_of(target).has_unified_vgprs() ? "next_free_vgpr=208 accum_offset=112" : "next_free_vgpr=112")};
}

}  // namespace

u64 Registers::get(u32 first, u32 lane, u32 slot, u32 width) const {
  u64 bits = 0;
  for (u32 i = 0, at = slot * width; i < width; ++i, ++at)
    bits |= u64{lanes[lane][first + at / 32] >> at % 32 & 1} << i;
  return bits;
}

void Registers::set(u32 first, u32 lane, u32 slot, u32 width, u64 bits) {
  u32* const dwords = &lanes.at(lane).at(first);
  for (u32 i = 0, at = slot * width; i < width; ++i, ++at)
    dwords[at / 32] = (dwords[at / 32] & ~(1u << at % 32)) | (bits >> i & 1) << at % 32;
}

void Registers::fill(u32 first, u32 count, u32 dword) {
  for (auto& lane : lanes) std::fill_n(lane.begin() + first, count, dword);
}

std::vector<std::string> mnemonics_with(const std::string& target, const std::vector<std::string>& parts) {
  std::vector<std::string> found;
  const Decoder decoder(processor_of(target), lanes_of(target));
  for (const Opcode* opcode : decoder.opcodes())
    for (const std::string& part : parts)
      if (opcode->mnemonic.find(part) != std::string_view::npos) found.emplace_back(opcode->mnemonic);
  return found;
}

void run_trials(const std::vector<Trial>& trials, const std::string& target) {
  ASSERT_FALSE(trials.empty());
  Gpu gpu(1, target);
  std::vector<KernelText> kernels;
  kernels.reserve(trials.size());
  for (const Trial& trial : trials) kernels.push_back(kernel_of(trial, target));
  const std::vector<u64> descriptors = gpu.load(kernels);
  const std::span<Registers> memory = gpu.allocate<Registers>(1);

  for (size_t i = 0; i < trials.size(); ++i) {
    std::optional<Registers> first;
    for (const std::string& level : host_levels()) {
      memory[0] = trials[i].before;
      Launch launch = gpu.prepare(descriptors[i], address_of(memory), level);
      launch.lds_bytes = 4096;
      gpu.finish(std::move(launch));
      EXPECT_EQ(first ? differences(memory[0], *first) : trials[i].check(memory[0]), "")
          << target << " on " << level << ": " << trials[i].code;
      if (!first) first = memory[0];
    }
  }
}

std::string differences(const Registers& actual, const Registers& expected) {
  if (actual.lanes == expected.lanes) return "";
  std::string text;
  for (u32 lane = 0; lane < actual.lanes.size(); ++lane)
    for (u32 i = 0; i < Registers::kCount && text.size() < 200; ++i)
      if (actual.lanes[lane][i] != expected.lanes[lane][i])
        text += fmt::format("v{} of lane {} is {:#x}, not {:#x}. ", i, lane, actual.lanes[lane][i],
                            expected.lanes[lane][i]);
  return text;
}

std::string register_range(u32 first, u32 count, char file) {
  return count == 1 ? fmt::format("{}{}", file, first) : fmt::format("{}[{}:{}]", file, first, first + count - 1);
}

u32 random_below(u64 limit) {
  static std::mt19937 generator;  // NOLINT(bugprone-random-generator-seed)
  return generator() % limit;
}

Registers random_registers() {
  Registers registers;
  for (auto& lane : registers.lanes)
    for (u32& dword : lane) dword = random_below(u64{1} << 32);
  return registers;
}

}  // namespace wavetank::test
