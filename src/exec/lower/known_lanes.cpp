#include "exec/lower/known_lanes.h"

#include <algorithm>

#include "exec/lower/rules.h"

namespace wavetank {
namespace {

constexpr Opcode kKnown{"", "known_lanes"};

WAVETANK_HANDLER void finish(Wave& /*wave*/, const Step* /*step*/) {}

WAVETANK_HANDLER void set_known_mask(Wave& wave, const Step* step) {
  wave.set_mask(step->dst, step->constant[0] & wave.exec());
  WAVETANK_NEXT(wave, step);
}

// Runs instructions on a wave of its own, with all lanes active.
class Rehearsal {
 public:
  explicit Rehearsal(const CodeTraits& traits) : traits_(traits), wave_(std::make_unique_for_overwrite<Wave>()) {
    wave_->prepare_constants();
    wave_->set_lanes(traits.lanes);
    wave_->set_scalar(kExec, wave_->all_lanes);
  }

  // Throws a Refusal.
  KnownLanes run(const Site& site, const Rule& rule) {
    LoweredCode code;
    Emitter out(traits_, code);
    out.begin(site);
    rule(out);
    out.emit(finish);
    code.steps.front().run(*wave_, code.steps.data());

    const Instruction& instruction = *site.instruction;
    KnownLanes known{.mask = wave_->scalar<u64>(out.slot_of(instruction.mask_dst))};
    if (instruction.dst) std::memcpy(known.values.data(), wave_->row(out.row_of(instruction.dst)), kRowBytes);
    return known;
  }

 private:
  const CodeTraits& traits_;
  std::unique_ptr<Wave> wave_;
};

// A known mask is right only in the active lanes, so it must not be read as a number.
bool can_be_known(const Instruction& instruction, const RegisterUse& use, const RegisterSet& known) {
  const bool has_root = use.reads.any() || instruction.opcode->operation == "v_mbcnt_lo_u32_b32" ||
                        instruction.opcode->operation == "twins_mbcnt";
  return has_root && (use.reads & ~known).none() && is_unmodified(instruction) && instruction.dst.dwords <= 1 &&
         std::ranges::count(instruction.src, Operand::Kind::kScalar, &Operand::kind) == 0;
}

void lower_known(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const KnownLanes& known = *out.site().known;
  if (instruction.dst) {
    const u32 dst = out.row_of(instruction.dst);
    Step& step = out.emit(out.handlers().set_known_lanes);
    step.dst = dst;
    step.set_pointer(out.keep(known));
    out.explain({Meaning::kKnownLanes});
  }
  if (instruction.mask_dst) {
    out.emit(set_known_mask, {Source::of(known.mask)}).dst = out.slot_of(instruction.mask_dst);
    out.explain({Meaning::kKnownMask});
  }
}

}  // namespace

void fold_known_lanes(FlowGraph& graph, const Block& block) {
  const Rules& rules = rules_for(*graph.traits.handlers);
  std::optional<Rehearsal> rehearsal;
  RegisterSet known;
  for (size_t index = block.begin; index < block.end; ++index) {
    Site& site = graph.sites[index];
    const RegisterUse use = graph.uses[index];
    if (use.opaque || use.exec_change != RegisterUse::ExecChange::kNone) {
      known.reset();
      continue;
    }
    const bool foldable = site.instruction && can_be_known(*site.instruction, use, known);
    known &= ~use.writes;
    const VectorOperation* operation = foldable ? plain_operation(rules, *site.instruction) : nullptr;
    if (operation == nullptr || operation->signature.any(is_float) || operation->signature.any(is_pair)) continue;

    try {
      if (!rehearsal) rehearsal.emplace(graph.traits);
      site.known = std::make_shared<KnownLanes>(rehearsal->run(site, OperationRule{*operation}));
    } catch (const Refusal&) {
      return;  // Lowering will meet it again, and report it.
    }
    known |= use.writes;
    site.removable = true;
    graph.replace(index, {.opcode = &kKnown,
                          .format = Format::kVop3,
                          .dst = site.instruction->dst,
                          .mask_dst = site.instruction->mask_dst});
  }
}

void add_known_lanes_rules(Rules& rules) { rules.emplace(kKnown.operation, lower_known); }

}  // namespace wavetank
