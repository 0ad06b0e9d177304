#include "jit/kernel_steps.h"

#include <algorithm>

#include "exec/host_mode.h"
#include "exec/lower/hardware_register.h"
#include "exec/lower/lower.h"
#include "exec/lower/simplify.h"
#include "exec/prepared_kernel.h"
#include "jit/lane_functions.h"

namespace wavetank::jit {
namespace {

bool sets_mode(const Site& site) {
  const std::string_view name = site.instruction ? site.instruction->opcode->operation : "";
  return name == "s_round_mode" || name == "s_denorm_mode" ||
         (name.starts_with("s_setreg") && HardwareField(site.instruction->immediate).id == HardwareField::kMode);
}

}  // namespace

KernelSteps::KernelSteps(const Kernel& kernel, std::vector<Site> sites)
    : flow(kernel.program.traits(), std::move(sites)) {
  loops = Loops::of(flow, flow.block_starting_at(kernel.entry).value());
  if (!loops) return;

  // Wherever the interpreter may take over, the registers must be as the original instructions leave them.
  std::vector<bool> leaves(flow.sites.size());
  for (size_t site = 0; site < flow.sites.size(); ++site) {
    leaves[site] = flow.uses[site].opaque;
    flow.uses[site].opaque |= sets_mode(flow.sites[site]);
  }
  simplify(flow, KnownMode::of(flow.traits.initial_mode));

  Emitter out(flow.traits, code);
  out.meanings = &meanings;
  const Rules& rules = rules_for(*flow.traits.handlers);
  for (size_t site = 0; site < flow.sites.size(); ++site) {
    const Site& own = flow.sites[site];
    const size_t begin = out.step_count();
    out.begin(own);
    try {
      leaves[site] ? emit_far_jump(out, own.location) : lower_site(out, rules);
    } catch (Refusal& refusal) {
      meanings.resize(begin);
      out.emit_refusal(std::move(refusal));
    }
    lowered.push_back({leaves[site] ? Lowered::Way::kLeaves : Lowered::Way::kTranslated, begin, out.step_count()});
    if (sets_mode(own)) emit_far_jump(out, *own.next);
  }
  meanings.resize(code.steps.size());

  choose_host_mode();
  for (size_t site = 0; site < flow.sites.size(); ++site)
    if (!leaves[site]) lowered[site].way = way_of(site);
}

// The host has one setting where the wave has two. LLVM folds conversions as if rounding to nearest.
void KernelSteps::choose_host_mode() {
  std::array<size_t, 2> uses{};
  for (const Meaning& meaning : meanings)
    uses[size_t(meaning.signature.precision())] += meaning.signature.any(is_float);
  host_mode = host_mode_for(flow.traits.initial_mode, uses[0] >= uses[1] ? Precision::kSingle : Precision::kDouble) &
              ~kHostRoundingMask;
}

bool KernelSteps::can_translate(const Meaning& meaning) const {
  if (meaning.name.empty()) return meaning.kind != Meaning::kUnknown;
  const LaneFunction* function = find_lane_function(meaning.name);
  if (function == nullptr || function->needs_default_mode) return function != nullptr && host_mode == kDefaultHostMode;
  return !meaning.signature.any(is_float) ||
         host_mode == host_mode_for(flow.traits.initial_mode, meaning.signature.precision());
}

KernelSteps::Lowered::Way KernelSteps::way_of(size_t site) const {
  using enum Lowered::Way;
  const std::span own(meanings.data() + lowered[site].begin, meanings.data() + lowered[site].end);
  const Meaning::Kind last = own.empty() ? Meaning::kNothing : own.back().kind;
  if (last == Meaning::kEnd) return kEnds;
  if (last == Meaning::kPause) return kPauses;
  if (last == Meaning::kSetMode) return kSetsMode;
  return std::ranges::all_of(own, [&](const Meaning& meaning) { return can_translate(meaning); }) ? kTranslated
                                                                                                  : kInterpreted;
}

}  // namespace wavetank::jit
