#include "check/init/plan.h"

#include <algorithm>

#include "check/whole_kernel.h"
#include "exec/lower/liveness.h"

namespace wavetank {
namespace {

RegisterSet scalar_registers(u32 first, u32 count) {
  RegisterSet set;
  for (u32 i = first; first != kDiscardSlot && i < first + count; ++i) set.set(kMaxVectorRegisters + i);
  return set;
}

RegisterSet given_at_start(const Kernel& kernel) {
  const FirstScalars& at = kernel.first_scalars;
  RegisterSet given = low_bits(kernel.program.traits().id_registers);
  given |= scalar_registers(0, at.preloaded + at.preloaded_count);
  for (const u8 slot :
       {at.workgroup_id[0], at.workgroup_id[1], at.workgroup_id[2], at.workgroup_info, at.scratch_offset})
    given |= scalar_registers(slot, 1);
  return given;
}

// Compilers use v_mad_u64_u32 for 32-bit sums and leave anything at all in its high dwords. Following that would be
// right, but slow. Returns the site without them, if nothing reads them.
std::optional<Site> without_high_dwords(const CodeTraits& traits, const Site& site, const Live& after) {
  if (!site.instruction || site.instruction->opcode->operation != "v_mad_u64_u32") return std::nullopt;
  Site narrow = site;
  Instruction& instruction = *narrow.instruction;
  instruction.dst.dwords = instruction.src[2].dwords = 1;
  if (after.needs(registers_of(traits, instruction.dst) << 1 | registers_of(traits, instruction.mask_dst)))
    return std::nullopt;
  instruction.mask_dst = {};
  return narrow;
}

// Calls `visit(index, site)` for each of a block's sites, and takes `live` from after them to before them.
template <typename Visit>
void walk_back(const FlowGraph& code, const Block& block, Live& live, Visit visit) {
  for (size_t index = block.end; index-- > block.begin;) {
    const Site& site = code.sites[index];
    const std::optional<Site> narrow = without_high_dwords(code.traits, site, live);
    visit(index, narrow ? *narrow : site);
    live.step_back(code.traits, site, narrow ? register_use(code.traits, *narrow) : code.uses[index]);
  }
}

// Follows which registers may have unknown bits, along all paths.
class DoubtFlow {
 public:
  struct State {
    RegisterSet doubtful;
    RegisterSet not_runtime_pointers;  // The others still point to the arguments, the packet or the queue.
  };

  DoubtFlow(const FlowGraph& code, DoubtSources sources, std::vector<DoubtPlan::Entry>& entries)
      : code_(code), sources_(sources), entries_(entries) {}

  // Fills in the site's entry, and moves the state past it.
  void step(State& state, size_t site) const {
    DoubtPlan::Entry& entry = entries_[site];
    const Effect& effect = entry.effect;
    if (!code_.sites[site].instruction) return;
    const Instruction& instruction = *code_.sites[site].instruction;

    const Format format = instruction.format;
    const RegisterSet base = registers_of(code_.traits, instruction.memory.base);
    const bool is_from_runtime = (format == Format::kSmem || format == Format::kGlobal) && base.any() &&
                                 (base & state.not_runtime_pointers).none();
    const bool may_be_scratch = format == Format::kFlat || format == Format::kScratch || format == Format::kMubuf;
    entry.may_load_doubt = effect.moves_data && (sources_.unwritten ? !is_from_runtime : may_be_scratch);
    entry.may_store_doubt = effect.moves_data && (code_.uses[site].reads & state.doubtful).any();
    entry.doubtful = (effect.reads | effect.writes) & state.doubtful;

    const bool spreads = !effect.parts.empty() && (effect.reads & state.doubtful).any();
    if (spreads || entry.may_load_doubt || (effect.is_shuffle() && sources_.shuffles)) {
      state.doubtful |= effect.writes;
    } else {
      // A vector register keeps what its inactive lanes had.
      state.doubtful &= ~effect.writes | vector_registers_;
    }
    state.not_runtime_pointers |= effect.writes;
  }

  void run(size_t first_block, const State& at_start) const {
    std::vector<State> states(code_.blocks.size());
    states[first_block] = at_start;
    for (bool changed = true; changed;) {
      changed = false;
      for (size_t index = 0; index < code_.blocks.size(); ++index) {
        const Block& block = code_.blocks[index];
        State state = states[index];
        for (size_t site = block.begin; site < block.end; ++site) step(state, site);
        for (const std::optional<size_t> successor : {block.next, block.target}) {
          if (!successor) continue;
          State& next = states[*successor];
          const RegisterSet added =
              (state.doubtful & ~next.doubtful) | (state.not_runtime_pointers & ~next.not_runtime_pointers);
          changed |= *successor <= index && added.any();
          next.doubtful |= state.doubtful;
          next.not_runtime_pointers |= state.not_runtime_pointers;
        }
      }
    }
  }

 private:
  const FlowGraph& code_;
  const DoubtSources sources_;
  std::vector<DoubtPlan::Entry>& entries_;
  const RegisterSet vector_registers_ = all_vector_registers();
};

}  // namespace

DoubtPlan::DoubtPlan(const Kernel& kernel, const FlowGraph& code, DoubtSources sources) : sites(code.sites.size()) {
  // By block: what is live at its end, and once its effects have been made, at its start.
  std::vector<Live> live = live_after_blocks(
      code, [&](const Block& block, Live& after) { walk_back(code, block, after, [](size_t, const Site&) {}); });
  for (size_t block = 0; block < live.size(); ++block)
    walk_back(code, code.blocks[block], live[block],
              [&](size_t index, const Site& site) { sites[index].effect = effect_of(code.traits, site); });

  const std::optional<size_t> first_block = code.block_starting_at(kernel.entry);
  if (first_block) {
    RegisterSet read;
    for (u32 index = 0; sources.unwritten && index < kMaxVectorRegisters + kTtmp0; ++index) {
      const bool exists = index < code.traits.vector_registers || index >= kMaxVectorRegisters;
      read[index] = exists && live[*first_block].needs(RegisterSet().set(index));
    }
    unwritten_at_start = read & ~given_at_start(kernel);
  }

  const DoubtFlow flow(code, sources, sites);
  if (is_whole_kernel(kernel, code) && std::ranges::none_of(code.uses, &RegisterUse::opaque)) {
    const FirstScalars& at = kernel.first_scalars;
    const RegisterSet pointers =
        scalar_registers(at.kernarg, 2) | scalar_registers(at.packet, 2) | scalar_registers(at.queue, 2);
    flow.run(*first_block, {*unwritten_at_start, ~pointers});
    return;
  }
  for (size_t site = 0; site < sites.size(); ++site) {
    DoubtFlow::State anything{~RegisterSet(), ~RegisterSet()};
    flow.step(anything, site);
  }
}

}  // namespace wavetank
