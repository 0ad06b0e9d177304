#include "jit/translation.h"

#include "exec/prepared_kernel.h"
#include "jit/planner.h"
#include "jit/translator.h"

namespace wavetank {
namespace {

using namespace jit;

// Beyond these, translating or compiling would take minutes.
constexpr size_t kMostInstructions = 50'000;
constexpr u32 kMostAttempts = 32;

// The hidden registers come after the frame.
constexpr u32 kEndOfFrames = kRowsInWave + kFirstRegisterRow + kHiddenRegister * kRowBytes;

class PlannedKernel : public Translation {
 public:
  PlannedKernel(Plan plan, std::unique_ptr<CompiledKernel> compiled, LoweredCode code)
      : plan_(std::move(plan)), compiled_(std::move(compiled)), code_(std::move(code)) {}

  std::span<const u8> plan() const override {
    return {reinterpret_cast<const u8*>(plan_.data()), plan_.size() * sizeof(PlanInstruction)};
  }
  const Step* bind(const void* machine_code) override { return compiled_->bind(machine_code); }

 private:
  Plan plan_;
  std::unique_ptr<CompiledKernel> compiled_;
  LoweredCode code_;  // The kept steps point into its tables.
};

// Without these, LLVM would call the C library for a multiply-add.
std::optional<Host> find_host(const HostHandlers* handlers) {
  if (handlers == find_host_handlers("avx512")) return Host{64, 24};
  return handlers == find_host_handlers("avx2") ? std::optional(Host{32, 16}) : std::nullopt;
}

}  // namespace

std::unique_ptr<Translation> Translation::of(Kernel& kernel, IdLayout layout) {
  const CodeTraits& traits = kernel.program.traits();
  const std::optional<Host> host = find_host(traits.handlers);
  if (!host || traits.initial_mode.saturates()) return nullptr;
  std::vector<Site> sites = kernel.program.sites_from(kernel.entry);
  if (sites.size() > kMostInstructions) return nullptr;
  KernelSteps steps(kernel, std::move(sites));
  if (!steps.loops) return nullptr;

  Lessons lessons;
  for (u32 attempt = 0; attempt < kMostAttempts; ++attempt) {
    Translator translator(kernel, steps, layout, lessons);
    if (!translator.run()) continue;
    const Schedule schedule(translator.graph);
    Planner planner(schedule, *translator.compiled, translator.windows(), *host);
    Plan plan = planner.run();
    if (planner.frame_end() > kEndOfFrames) return nullptr;
    steps.code.steps = {};
    return std::make_unique<PlannedKernel>(std::move(plan), std::move(translator.compiled), std::move(steps.code));
  }
  return nullptr;
}

}  // namespace wavetank
