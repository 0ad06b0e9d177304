#include "exec/lower/lower.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "exec/lower/coverage.h"
#include "exec/lower/fusion.h"
#include "exec/lower/left_out.h"
#include "exec/lower/ramp_plan.h"
#include "exec/lower/simplify.h"
#include "exec/lower/twin_code.h"
#include "exec/lower/weaving.h"

namespace wavetank {

void lower_site(Emitter& out, const Rules& rules) {
  const Site& site = out.site();
  if (!site.instruction)
    throw Refusal{Fault::Kind::kUndecodable,
                  fmt::format("undecodable instruction for {}", out.traits().processor->name)};
  if ((site.location & kSkipping) != 0 && site.instruction->format > Format::kSmem) return;
  const auto rule = rules.find(site.instruction->opcode->operation);
  if (rule == rules.end()) refuse(describe_left_out(*site.instruction->opcode));
  if (site.instruction->format == Format::kVopd && out.traits().lanes == kMaxLanes && !out.traits().twins)
    refuse("a VOPD pair in a wave of 64 lanes");
  if (out.meanings == nullptr) emit_coverage_mark(out, *site.instruction->opcode);
  rule->second(out);
  // Hardware ignores the high half of EXEC in a wave of 32 lanes. Steps count on it being zero.
  const auto has_high_exec = [](const Operand& result) {
    return result.kind == Operand::Kind::kScalar && result.index <= kExec + 1 &&
           result.index + result.dwords > kExec + 1;
  };
  const bool writes_high_exec = has_high_exec(site.instruction->dst) || has_high_exec(site.instruction->mask_dst) ||
                                site.instruction->opcode->operation.ends_with("exec_b64");
  if (out.traits().lanes != kMaxLanes && writes_high_exec) out.copy_to_slot(kExec + 1, {}, Type::kU32);
}

namespace {

class Lowering {
 public:
  Lowering(const FlowGraph& graph, const std::vector<Live>& after_blocks, std::optional<size_t> start,
           LoweredCode& code, Weaving* weaving)
      : graph_(graph),
        rules_(rules_for(*graph.traits.handlers)),
        start_(start),
        out_(graph.traits, code),
        ramps_(graph, rules_, start, after_blocks) {
    out_.weaving = weaving;
    if (weaving != nullptr) weaving->stale = &ramps_.stale();
  }

  std::vector<std::pair<u64, const Step*>> run() {
    for (size_t block = 0; block < graph_.blocks.size(); ++block) emit_block(block);

    std::vector<std::pair<u64, size_t>> entry_steps;
    for (size_t block = 0; block < graph_.blocks.size(); ++block) {
      const Site& first = graph_.sites[graph_.blocks[block].begin];
      if (first.starts_block) entry_steps.emplace_back(first.location, emit_entry(block, false));
      if (block == start_) entry_steps.emplace_back(first.location | kKernelStart, emit_entry(block, true));
    }
    link_branches();

    std::vector<std::pair<u64, const Step*>> entries;
    entries.reserve(entry_steps.size());
    for (const auto& [location, step] : entry_steps) entries.emplace_back(location, &out_.step(step));
    return entries;
  }

 private:
  void emit_block(size_t index) {
    const Block& block = graph_.blocks[index];
    block_steps_[graph_.sites[block.begin].location] = out_.step_count();
    ramps_.begin_block(index);
    for (size_t site = block.begin; site < block.end; ++site) {
      out_.begin(graph_.sites[site]);
      try {
        if (out_.weaving != nullptr) out_.weaving->before(out_, site);
        ramps_.emit_site(out_, site, [&] {
          if (out_.site().target) ramps_.emit_edge(out_, block.target);
          lower_site(out_, rules_);
        });
        if (out_.weaving != nullptr) out_.weaving->after(out_);
        if (out_.site().parting) emit_parting(out_, [&] { ramps_.emit_side_exit(out_); });
      } catch (Refusal& refusal) {
        out_.emit_refusal(std::move(refusal));
      }
    }
    if (const std::optional<u64> next = out_.site().next) {
      ramps_.emit_edge(out_, block.next);
      if (block.next != index + 1) emit_jump(out_, *next);
    }
    branch_sites_.resize(out_.branches().size(), &out_.site());
  }

  // Returns the first step.
  size_t emit_entry(size_t block, bool starts_wave) {
    const Site& first = graph_.sites[graph_.blocks[block].begin];
    if (!starts_wave && !ramps_.needs_entry_steps(block)) return block_steps_.at(first.location);
    const size_t step = out_.step_count();
    out_.begin(first);
    ramps_.emit_entry(out_, block, starts_wave);
    emit_jump(out_, first.location);
    return step;
  }

  void link_branches() {
    for (size_t i = 0; i < branch_sites_.size(); ++i) {
      const u64 to = out_.branches()[i].to;
      if (!block_steps_.emplace(to, out_.step_count()).second) continue;
      out_.begin(*branch_sites_[i]);
      emit_far_jump(out_, to);
    }
    // A branch backwards costs as many steps as the loop that it closes has. Those after the blocks close none.
    for (size_t i = 0; i < out_.branches().size(); ++i) {
      const auto [from, to] = out_.branches()[i];
      const size_t target = block_steps_.at(to);
      out_.step(from).set_pointer(&out_.step(target));
      out_.step(from).control = i < branch_sites_.size() && target <= from ? i32(from - target + 1) : 0;
    }
  }

  const FlowGraph& graph_;
  const Rules& rules_;
  const std::optional<size_t> start_;
  Emitter out_;
  RampPlan ramps_;
  std::unordered_map<u64, size_t> block_steps_;
  std::vector<const Site*> branch_sites_;  // For each of the blocks' branches.
};

}  // namespace

std::vector<std::pair<u64, const Step*>> lower(const CodeTraits& traits, std::vector<Site> sites, u64 entry,
                                               LoweredCode& code, KnownMode entry_mode) {
  FlowGraph graph(traits, std::move(sites));
  const auto weaving = traits.observed != nullptr ? std::make_unique<Weaving>(*traits.observed, graph) : nullptr;
  const Observer::Needs needs = weaving ? weaving->needs : Observer::Needs{};
  if (!needs.original_instructions) simplify(graph, entry_mode);
  const std::vector<Live> after_blocks = live_after_blocks(graph);
  if (!needs.original_instructions && !needs.intermediate_values) fuse_idioms(graph, after_blocks);
  const auto start = std::ranges::find(
      graph.blocks, entry, [&](const Block& block) { return graph.sites[block.begin].location | kKernelStart; });
  return Lowering(graph, after_blocks,
                  start == graph.blocks.end() ? std::nullopt : std::optional<size_t>(start - graph.blocks.begin()),
                  code, weaving.get())
      .run();
}

}  // namespace wavetank
