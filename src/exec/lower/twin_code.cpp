// A scalar register that ever holds a lane mask gets a pair of slots. The pair is always up to date: a mask is written
// there alone, and any other value is copied there, by a site that simplification drops if nothing reads it. The
// register itself is out of date wherever it may hold a mask, and is then said to be split. To read a split register as
// a number, the twins first compare its two halves.
#include "exec/lower/twin_code.h"

#include <algorithm>
#include <map>

#include "base/bits.h"
#include "exec/lower/flow_graph.h"
#include "exec/lower/hardware_register.h"
#include "exec/lower/rules.h"
#include "exec/twins.h"

namespace wavetank {
namespace {

// The scalar registers, and then SCC.
constexpr u32 kScc = kScalarRegisterCount;
using Scalars = std::bitset<kScc + 1>;
using enum Operand::Kind;

constexpr Opcode kPart{"", "twins_part"}, kAgreeOnValue{"", "twins_agree_on_value"},
    kAgreeOnBranch{"", "twins_agree_on_branch"}, kCopyToPair{"", "twins_copy_to_pair"}, kMoveMask{"", "s_mov_b64"},
    kCountBelow{"", "twins_mbcnt"}, kMove{"", "v_mov_b32"}, kReadLanes{"", "twins_readlane_b32"},
    kWriteLanes{"", "twins_writelane_b32"};

Operand scalar(u32 index, u8 dwords) { return {.kind = kScalar, .dwords = dwords, .index = u16(index)}; }

Scalars scalars_in(const RegisterSet& registers) {
  Scalars scalars;
  for (size_t i = registers._Find_next(kMaxVectorRegisters - 1); i < registers.size(); i = registers._Find_next(i))
    scalars.set(i - kMaxVectorRegisters);
  return scalars;
}

// The 64-bit form of a scalar operation that treats each bit by itself.
const Opcode* wide_form(const Rules& rules, std::string_view name) {
  static const std::map<std::string, Opcode, std::less<>> kForms = [&] {
    std::map<std::string, Opcode, std::less<>> forms;
    for (const std::string_view stem :
         {"mov", "cselect", "not", "and", "or", "xor", "nand", "nor", "xnor", "andn1", "andn2", "orn1", "orn2"}) {
      for (const std::string_view form : {"", "_saveexec", "_wrexec"}) {
        const std::string without_width = "s_" + std::string(stem) + std::string(form);
        if (const auto rule = rules.find(without_width + "_b64"); rule != rules.end())
          forms[without_width + "_b32"] = {"", rule->first};
      }
    }
    return forms;
  }();
  const auto found = kForms.find(name);
  return found == kForms.end() ? nullptr : &found->second;
}

// Whether running it once for both twins has the effect of running it for each.
bool serves_both(const Rules& rules, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  if (std::ranges::any_of(instruction.src, [](const Operand& source) {
        return source.kind == kSpecial && Special(source.index) != Special::kSharedBase &&
               Special(source.index) != Special::kPrivateBase;
      }))
    return false;
  // Only an integer can be doubled into a pair.
  if (name == "v_writelane_b32") return instruction.src[0].kind != kFloat && instruction.src[0].kind != kSpecial;
  if (name.starts_with("v_mbcnt")) return is_unmodified(instruction);
  if (name == "s_getreg_b32") {
    const u32 id = HardwareField(instruction.immediate).id;
    return id == HardwareField::kMode || id == HardwareField::kClusterStatus;
  }
  if (name.starts_with("s_barrier_"))
    return (name == "s_barrier_wait" && instruction.immediate == -1) ||
           (name == "s_barrier_signal" && instruction.src[0].value == -1);
  if (instruction.format <= Format::kSmem)
    return !contains_any(name, {"exec_b64", "atomic", "_store_dword", "_scratch_", "waveid", "barrier_state"});
  if (instruction.format < Format::kDs)
    return (!instruction.mask_src || instruction.mask_src.kind == kScalar) &&
           (plain_operation(rules, instruction) != nullptr ||
            starts_with_any(name, {"v_readlane", "v_readfirstlane", "v_pk_", "v_fma_mix", "v_swap_b", "v_s_", "v_nop",
                                   "v_cvt_", "v_perm_pk", "v_permlane16_b", "v_permlanex16_b"}));
  if (starts_with_any(name, {"buffer_gl", "global_inv", "global_wb"})) return true;
  return instruction.format <= Format::kGlobal && instruction.memory.address && !instruction.memory.lds &&
         !contains_any(name,
                       {"addtid", "_tr", "_lds", "_block", "barrier", "gws", "bvh", "ordered", "cluster", "tensor"});
}

// From after a site to before it.
Scalars live_before(const Site& site, const RegisterUse& use, Scalars live) {
  if (!site.instruction || use.opaque) return Scalars().set();
  const std::string_view name = site.instruction->opcode->operation;
  live = (live & ~scalars_in(use.writes)) | scalars_in(use.reads);
  if (starts_with_any(name, {"s_cmp", "s_bitcmp", "s_add_u32", "s_add_i32", "s_sub_u32", "s_sub_i32", "s_and", "s_or",
                             "s_xor", "s_lsh", "s_ashr"}))
    live.reset(kScc);
  if (starts_with_any(
          name, {"s_cselect", "s_cmov", "s_addc", "s_subb", "s_cbranch_scc", "s_getreg", "s_barrier_signal_isfirst"}) ||
      std::ranges::count(site.instruction->src, kSpecial, &Operand::kind) != 0 ||
      site.instruction->mask_src.kind == kSpecial || site.instruction->memory.scalar_offset.kind == kSpecial)
    live.set(kScc);
  return live;
}

// What may be read after each site.
std::vector<Scalars> find_live_scalars(const FlowGraph& graph) {
  std::vector<Scalars> after(graph.sites.size());
  flow_backwards<Scalars>(graph, [&](size_t site, const Scalars& live) {
    after[site] = live;
    return live_before(graph.sites[site], graph.uses[site], live);
  });
  return after;
}

// What the twins do at one site.
struct Plan {
  enum class Kind : u8 { kOnce, kOnPairs, kPart };

  Kind kind = Kind::kOnce;
  Scalars compared;        // The split registers that it reads as numbers.
  Scalars masks, numbers;  // The registers that it writes.
};

class Rewriter {
 public:
  Rewriter(const CodeTraits& traits, const std::vector<Site>& sites)
      : graph_(traits, sites),
        rules_(rules_for(*traits.handlers)),
        live_(find_live_scalars(graph_)),
        split_in_(graph_.blocks.size()) {}

  std::vector<Site> run(u64 entry) {
    find_split_registers();
    // The first pass finds out which registers need pairs.
    for (int pass = 0; pass < 2; ++pass) {
      sites_.clear();
      for (size_t block = 0; block < graph_.blocks.size(); ++block) rewrite_block(block, entry);
    }
    return next_slots_ <= kSccSlot ? std::move(sites_) : std::vector<Site>();
  }

 private:
  Scalars scalars_of(const Operand& operand) const { return scalars_in(registers_of(graph_.traits, operand)); }

  bool works_on_pairs(size_t site, const Scalars& split) const {
    const Instruction& instruction = *graph_.sites[site].instruction;
    const std::string_view name = instruction.opcode->operation;
    if (starts_with_any(name, {"v_readlane", "v_readfirstlane", "v_writelane"})) return true;
    if (instruction.format > Format::kSop2 || wide_form(rules_, name) == nullptr) return false;
    // On a pair it would set SCC for both twins together.
    const bool has_mask = contains(name, "exec_b") ||
                          (((scalars_of(instruction.src[0]) | scalars_of(instruction.src[1])) & split).any()) ||
                          scalars_of(instruction.dst)[kExec];
    return has_mask && is_unmodified(instruction) && std::ranges::count(instruction.src, kFloat, &Operand::kind) == 0 &&
           (!live_[site][kScc] || name == "s_mov_b32" || name == "s_cselect_b32");
  }

  Plan plan_for(size_t site, const Scalars& split) const {
    const std::optional<Instruction>& instruction = graph_.sites[site].instruction;
    const RegisterUse& use = graph_.uses[site];
    if (!instruction || use.opaque || !serves_both(rules_, *instruction)) return {Plan::Kind::kPart};

    Plan plan;
    const Scalars writes = scalars_in(use.writes);
    if (works_on_pairs(site, split)) {
      plan = {.kind = Plan::Kind::kOnPairs, .masks = writes};
      if (instruction->format > Format::kSmem) plan.compared = scalars_of(instruction->src[1]) & split;
    } else {
      Instruction without_masks = *instruction;
      without_masks.mask_src = {};
      const bool is_branch = graph_.sites[site].target.has_value();
      plan.compared = is_branch ? Scalars() : scalars_in(register_use(graph_.traits, {0, without_masks}).reads) & split;
      plan.masks = scalars_of(instruction->mask_dst);
      plan.numbers = writes & ~plan.masks;
    }

    // VCC and EXEC are their own pairs. Other special registers are read without being named, and TTMP8 tells the twins
    // apart.
    static const Scalars kTaken = Scalars().set(kVcc + 1).set(kExec + 1).set(kTtmp0 + 8);
    static const Scalars kNeverSplit = (Scalars().set() << kTtmp0).reset(kExec);
    const bool changes_exec_once = plan.kind == Plan::Kind::kOnce && instruction->format <= Format::kSmem &&
                                   use.exec_change != RegisterUse::ExecChange::kNone;
    if (((scalars_in(use.reads) | writes) & kTaken).any() || (plan.masks & kNeverSplit).any() || changes_exec_once)
      return {Plan::Kind::kPart};
    return plan;
  }

  static Scalars split_after(const Plan& plan, const Scalars& split) {
    return Scalars((split & ~plan.compared & ~plan.numbers) | plan.masks).set(kExec);
  }

  void find_split_registers() {
    for (Scalars& split : split_in_) split.set(kExec);
    flow_forwards(graph_, split_in_,
                  [&](size_t site, const Scalars& split) { return split_after(plan_for(site, split), split); });
  }

  // Whether a branch skips one block that would change nothing for a twin with no active lanes. It can then go along.
  bool skips_only_lanes_work(const Block& branching, Scalars split) const {
    if (graph_.sites[branching.end - 1].instruction->opcode->operation != "s_cbranch_execz" || !branching.next)
      return false;
    const Block& skipped = graph_.blocks[*branching.next];
    const Scalars needed = live_[skipped.end - 1] | (Scalars().set() << kTtmp0).reset(kScc);
    if (skipped.target || !skipped.next || skipped.next != branching.target || needed[kScc]) return false;
    for (size_t site = skipped.begin; site < skipped.end; ++site) {
      const Plan plan = plan_for(site, split);
      if (plan.kind != Plan::Kind::kOnce || plan.compared.any() || ((plan.masks | plan.numbers) & needed).any())
        return false;
      const Instruction& instruction = *graph_.sites[site].instruction;
      const bool only_has_result =
          instruction.format > Format::kSmem || (instruction.dst && instruction.format != Format::kSopk);
      if (!only_has_result &&
          !starts_with_any(instruction.opcode->operation, {"s_wait", "s_delay_alu", "s_clause", "s_nop"}))
        return false;
      split = split_after(plan, split);
    }
    return true;
  }

  u8 slots_of(u32 index) {
    const auto [entry, added] = pairs_.try_emplace(index, next_slots_);
    if (added) next_slots_ += 2;
    return u8(entry->second);
  }

  Operand paired(Operand operand) {
    if (operand.kind == kScalar) return scalar(slots_of(operand.index), 2);
    operand.dwords = 2;
    if (operand.kind == kLiteral || (operand.kind == kInteger && operand.value != 0 && operand.value != -1))
      return {.kind = kLiteral, .dwords = 2, .index = kLiteral64, .value = i64(u32(operand.value) * 0x1'0000'0001u)};
    return operand;
  }

  Instruction rewritten(Instruction instruction, const Plan& plan) {
    const std::string_view name = instruction.opcode->operation;
    if (instruction.mask_dst) instruction.mask_dst = paired(instruction.mask_dst);
    if (instruction.mask_src) instruction.mask_src = paired(instruction.mask_src);
    instruction.dpp.row_mask = (instruction.dpp.row_mask & 3) * 5;
    if (name == "v_mbcnt_lo_u32_b32") instruction.opcode = &kCountBelow;
    if (name == "v_mbcnt_hi_u32_b32") {
      instruction.opcode = &kMove;
      instruction.src = {instruction.src[1]};
    }
    if (plan.kind != Plan::Kind::kOnPairs) return instruction;

    if (name == "v_writelane_b32") {
      instruction.opcode = &kWriteLanes;
      instruction.src[0] = paired(instruction.src[0]);
    } else if (name.starts_with("v_read")) {
      instruction.opcode = &kReadLanes;
      instruction.dst = paired(instruction.dst);
    } else {
      instruction.opcode = wide_form(rules_, name);
      for (Operand* operand : {&instruction.dst, &instruction.src[0], &instruction.src[1]})
        if (*operand) *operand = paired(*operand);
    }
    return instruction;
  }

  // The sites of one instruction are numbered afresh, so that a branch to it reaches the first.
  Site& add(const Site& original, const Instruction& instruction) {
    const bool is_first = sites_.empty() || (sites_.back().location & ~kParts) != (original.location & ~kParts);
    const u64 location = is_first ? original.location : sites_.back().location + kNextPart;
    if (!is_first) sites_.back().next = location;
    return sites_.emplace_back(
        Site{location, instruction, original.next, {}, false, is_first && original.starts_block});
  }

  // Simplification keeps within blocks, so at the start of one all registers are as the ordinary code expects them.
  Site& add_parting(const Site& original, const Scalars& split, const Instruction& comparison) {
    Parting parting{original.location};
    for (size_t i = split._Find_first(); i < split.size(); i = split._Find_next(i))
      parting.pairs.push_back({u8(i), slots_of(i)});
    Site& site = add(original, comparison);
    site.parting = std::make_shared<Parting>(std::move(parting));
    site.starts_block |= comparison.opcode != &kAgreeOnBranch;
    return site;
  }

  void add_copy_to_pair(const Site& original, u32 index, const Operand& value) {
    const bool is_constant = value.kind == kInteger || value.kind == kLiteral;
    add(original, {.opcode = is_constant ? &kMoveMask : &kCopyToPair,
                   .format = Format::kSop1,
                   .dst = scalar(slots_of(index), 2),
                   .src = {is_constant ? paired(value) : scalar(index, 1)}})
        .removable = true;
  }

  void rewrite_block(size_t index, u64 entry) {
    const Block& block = graph_.blocks[index];
    Scalars split = split_in_[index];
    if (const Site& first = graph_.sites[block.begin]; first.location == entry)
      for (const auto& [number, slots] : pairs_)
        if (number != kExec) add_copy_to_pair(first, number, {});

    for (size_t site = block.begin, end = 0; site < block.end; site = end) {
      // The halves of a VOPD pair go together.
      end = site + 1;
      while (end < block.end && (graph_.sites[end].location & kParts) != 0) ++end;
      rewrite_instruction(block, site, end, split);
    }
  }

  void rewrite_instruction(const Block& block, size_t begin, size_t end, Scalars& split) {
    const Site& first = graph_.sites[begin];
    std::vector<Plan> plans;
    Scalars compared;
    for (size_t site = begin; site < end; ++site) compared |= plans.emplace_back(plan_for(site, split)).compared;
    if (std::ranges::count(plans, Plan::Kind::kPart, &Plan::kind) != 0) {
      Site& parting = add_parting(first, split, {.opcode = &kPart});
      parting.next.reset();
      parting.leaves = true;
      return;
    }

    for (size_t i = compared._Find_first(); i < compared.size(); i = compared._Find_next(i)) {
      add_parting(
          first, split,
          {.opcode = &kAgreeOnValue, .dst = i == kExec ? Operand{} : scalar(i, 1), .src = {scalar(slots_of(i), 2)}});
      split[i] = i == kExec;
    }
    const std::string_view name = first.instruction->opcode->operation;
    if (starts_with_any(name, {"s_cbranch_exec", "s_cbranch_vcc"}) && !skips_only_lanes_work(block, split))
      add_parting(first, split, {.opcode = &kAgreeOnBranch, .src = {scalar(contains(name, "exec") ? kExec : kVcc, 2)}});

    for (size_t site = begin; site < end; ++site) {
      const Site& original = graph_.sites[site];
      const Plan& plan = plans[site - begin];
      add(original, rewritten(*original.instruction, plan)).target = original.target;
      for (const auto& [number, slots] : pairs_)
        if (plan.numbers[number])
          add_copy_to_pair(original, number, name == "s_mov_b32" ? original.instruction->src[0] : Operand{});
      split = split_after(plan, split);
    }
  }

  const FlowGraph graph_;
  const Rules& rules_;
  const std::vector<Scalars> live_;  // After each site.
  std::vector<Scalars> split_in_;    // By block.
  std::map<u32, u32> pairs_ = {{kVcc, kVcc}, {kExec, kExec}};
  u32 next_slots_ = kFirstTwinSlot;
  std::vector<Site> sites_;
};

}  // namespace

std::vector<Site> twin_sites(const CodeTraits& traits, const std::vector<Site>& sites, u64 entry) {
  // The first sites fill the pairs, which must happen only once.
  if (std::ranges::any_of(sites, [&](const Site& site) { return site.target == entry || site.next == entry; }))
    return {};
  return Rewriter(traits, sites).run(entry);
}

}  // namespace wavetank
