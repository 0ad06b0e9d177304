#include "support/gpu_inputs.h"

#include <fmt/core.h>

namespace wavetank::test {
namespace {

constexpr std::string_view kHipPrelude = R"(
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(most) __attribute__((amdgpu_flat_work_group_size(1, most)))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, struct ihipStream_t*);
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, struct ihipStream_t* = nullptr);
__device__ inline unsigned thread_index() { return __builtin_amdgcn_workitem_id_x(); }
)";

GpuInputs::Strings for_gpu(const std::string& language, const std::string& target) {
  return {"clang-22", "-x", language, "--target=amdgcn-amd-amdhsa", "-mcpu=" + target, "-nogpulib", "-O2"};
}

}  // namespace

std::string GpuInputs::assemble(std::string_view assembly, const std::string& target, const Strings& flags) {
  return compile(assembly, "s", for_gpu("assembler", target), flags);
}

std::string GpuInputs::with_note(std::string_view owner, unsigned type, std::string_view directives) {
  constexpr auto kNote = R"(
    .section .note, "a", @note
    .long {}, 2f - 1f, {}
    .asciz "{}"
    .p2align 2
    1: {}
    2: .p2align 2)";
  return assemble(fmt::format(kNote, owner.size() + 1, type, owner, directives), "gfx900");
}

std::string GpuInputs::opencl(std::string_view source, const std::string& target, const Strings& flags) {
  Strings command = for_gpu("cl", target);
  command.emplace_back("-cl-std=CL2.0");
  return compile(source, "cl", command, flags);
}

std::string GpuInputs::hip_code_object(std::string_view source, const std::string& target, const Strings& flags) {
  Strings all_flags{"--offload-device-only", "--no-gpu-bundle-output"};
  all_flags.insert(all_flags.end(), flags.begin(), flags.end());
  return hip_object(source, {target}, all_flags);
}

std::string GpuInputs::hip_object(std::string_view source, const Strings& targets, const Strings& flags) {
  Strings command{"clang++-22", "-x", "hip", "-nogpuinc", "-nogpulib", "-fhip-new-launch-api", "-fPIC", "-O2", "-c"};
  command.insert(command.end(), {"-include", write("prelude.h", kHipPrelude)});
  for (const std::string& target : targets) command.push_back("--offload-arch=" + target);
  return compile(source, "hip", command, flags);
}

std::string GpuInputs::shared_library(const std::string& name, const Strings& objects, const Strings& flags) {
  Strings command{"ld.lld-22", "-shared", "-o", *this / name};
  command.insert(command.end(), objects.begin(), objects.end());
  command.insert(command.end(), flags.begin(), flags.end());
  run_tool(command);
  return *this / name;
}

std::string GpuInputs::new_name(std::string_view extension) { return fmt::format("input{}.{}", ++files_, extension); }

std::string GpuInputs::compile(std::string_view source, std::string_view extension, Strings command,
                               const Strings& flags) {
  const std::string input = write(new_name(extension), source);
  std::string output = input + ".out";
  command.insert(command.end(), flags.begin(), flags.end());
  command.insert(command.end(), {input, "-o", output});
  run_tool(command);
  return output;
}

}  // namespace wavetank::test
