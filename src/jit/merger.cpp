#include "jit/merger.h"

#include <algorithm>
#include <utility>

#include "isa/instruction.h"

namespace wavetank::jit {
namespace {

// Makes nodes as if for another block.
class InBlock {
 public:
  InBlock(Graph& graph, u32 block) : graph_(graph), before_(std::exchange(graph.current, block)) {}
  ~InBlock() { graph_.current = before_; }

 private:
  Graph& graph_;
  u32 before_;
};

}  // namespace

size_t Merger::meet(std::vector<Arrival> arrivals, std::optional<u32> loop, u32 loop_depth) {
  std::vector<Edge> edges(arrivals.size());
  std::ranges::transform(arrivals, edges.begin(), &Arrival::edge);
  meetings_.push_back({graph_.add_block(std::move(edges), loop_depth), loop, std::move(arrivals)});
  return meetings_.size() - 1;
}

State Merger::state_at(size_t meeting) {
  const std::vector<Arrival>& arrivals = meetings_[meeting].arrivals;
  State state = arrivals[0].state;
  for (u32 index = 0; index < state.size(); ++index) {
    const auto differs = [&](const Arrival& arrival) { return arrival.state[index] != state[index]; };
    if (!meetings_[meeting].loop && std::ranges::none_of(arrivals, differs)) continue;
    const Merged what{meeting, index, index};
    const Id first_new = graph_.size(), merged = state[index] = merged_value(what);
    // An older value may be among the inputs, and would lead `join` round in a circle.
    if (merged >= first_new) merged_.emplace(merged, what);
  }
  return state;
}

State Merger::merge(std::vector<Arrival> arrivals, u32 loop_depth) {
  if (arrivals.size() > 1) return state_at(meet(std::move(arrivals), std::nullopt, loop_depth));
  graph_.add_block({arrivals[0].edge}, loop_depth);
  return std::move(arrivals[0].state);
}

State Merger::open_loop(u32 loop, Arrival entry, u32 loop_depth) {
  return state_at(meeting_of_loop_[loop] = meet({std::move(entry)}, loop, loop_depth));
}

void Merger::go_round(u32 loop, Arrival arrival) {
  Meeting& meeting = meetings_[meeting_of_loop_.at(loop)];
  graph_.blocks[arrival.edge.from].exits[arrival.edge.exit].to = meeting.block;
  graph_.blocks[meeting.block].entries.push_back(arrival.edge);
  meeting.arrivals.push_back(std::move(arrival));
}

Id Merger::input(const Merged& what, size_t arrival) {
  const auto& [edge, state] = meetings_[what.meeting].arrivals[arrival];
  if (what.low == what.high || (state[what.low] == kUndefined && state[what.high] == kUndefined))
    return state[what.low];
  const InBlock there(graph_, edge.from);
  return join(state[what.low], state[what.high]);
}

Id Merger::merged_value(const Merged& what) {
  const InBlock there(graph_, meetings_[what.meeting].block);
  if (meetings_[what.meeting].loop) return carry(what);
  std::vector<Id> inputs(meetings_[what.meeting].arrivals.size());
  for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = input(what, i);
  return merge_inputs(std::move(inputs));
}

Id Merger::uniform_part(Id value, Ty type) {
  Graph::Parts parts = graph_.parts_of(value);
  parts.varying = kNoNode;
  return graph_.sum_of(type, parts);
}

Id Merger::merge_inputs(std::vector<Id> inputs) {
  const auto all = [&](auto test) { return std::ranges::all_of(inputs, test); };
  const Id first = *std::ranges::find_if(inputs, [](Id value) { return value != kUndefined; });
  const Ty type = graph_[first].type;
  const bool is_constant = graph_.is(first, Op::kConstant);
  if (all([&](Id value) { return value == first || (is_constant && value == kUndefined); })) return first;

  const Id shared = graph_.parts_of(first).varying;
  if (all([&](Id value) { return graph_.parts_of(value).varying == shared; })) {
    for (Id& value : inputs) value = uniform_part(value, type);
    return graph_.sum_of(type, {shared, graph_.pinned(Op::kPhi, type, Level::kUniform, inputs)});
  }
  const Id phi = graph_.pinned(Op::kPhi, type, Level::kVarying, inputs);
  if (all([&](Id value) { return graph_[value].from_ids; }))
    slopes_.hint(phi, *std::ranges::find_if(inputs, [&](Id value) { return !graph_.is_uniform(value); }));
  return phi;
}

bool Merger::is_exec(const Merged& what) const { return what.low == kExec && what.high == kExec + graph_.lanes / 64; }

Id Merger::carry(const Merged& what) {
  const bool is_pair = what.low != what.high;
  const Assumption first = !is_pair        ? Assumption::kUnchanged
                           : is_exec(what) ? Assumption::kNarrower
                                           : Assumption::kOffset;
  const auto known = assumptions_.find({*meetings_[what.meeting].loop, what.low, what.high});
  const Assumption assumption = known != assumptions_.end() ? known->second : first;
  const Id entry = input(what, 0);
  const Ty type = is_pair ? Ty::kI64 : Ty::kI32;
  const Id phi =
      assumption == Assumption::kUnchanged
          ? kNoNode
          : graph_.pinned(Op::kPhi, type, assumption == Assumption::kVarying ? Level::kVarying : Level::kUniform, {});
  carried_.push_back({what, assumption, phi, entry});
  if (assumption == Assumption::kUnchanged) return entry;
  if (assumption == Assumption::kNarrower) return graph_.plain(Op::kAnd, type, {phi, entry});
  if (assumption == Assumption::kOffset) return graph_.sum_of(type, {graph_.parts_of(entry).varying, phi});
  if (!graph_.is_uniform(entry)) slopes_.hint(phi, entry);
  return phi;
}

bool Merger::close(const Carried& carried) {
  const Merged& what = carried.what;
  std::vector<Id> inputs(meetings_[what.meeting].arrivals.size());
  Assumption needed = carried.assumption;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = i == 0 ? carried.entry : input(what, i);
    if (inputs[i] == inputs[0]) continue;
    const bool is_narrower = is_exec(what) && inputs[0] != kUndefined && graph_.implies(inputs[i], inputs[0]);
    const bool is_offset = graph_.parts_of(inputs[i]).varying == graph_.parts_of(inputs[0]).varying;
    needed = std::max(needed, is_narrower ? Assumption::kNarrower
                              : is_offset ? Assumption::kOffset
                                          : Assumption::kVarying);
  }
  if (needed != carried.assumption) {
    assumptions_[{*meetings_[what.meeting].loop, what.low, what.high}] = needed;
    return false;
  }
  if (needed == Assumption::kOffset)
    for (Id& value : inputs) value = uniform_part(value, graph_[carried.phi].type);
  if (carried.phi != kNoNode) graph_.set_operands(carried.phi, inputs);
  return true;
}

bool Merger::close_loops() {
  bool all_hold = true;
  // Closing one pair may open another.
  for (size_t i = 0; i < carried_.size(); ++i) all_hold &= close(Carried(carried_[i]));
  return all_hold;
}

void Merger::note_pair(Id low, Id high, Id whole) {
  if (!graph_.is(low, Op::kConstant) || !graph_.is(high, Op::kConstant))
    pairs_[u64{high} << 32 | low] = {whole, graph_.current};
}

std::array<Id, 2> Merger::split(Id whole) {
  const Id low = graph_.resized(whole, Ty::kI32), high = graph_.resized(graph_.with(Op::kLshr, whole, 32), Ty::kI32);
  note_pair(low, high, whole);
  return {low, high};
}

Id Merger::join(Id low, Id high) {
  const auto known = pairs_.find(u64{high} << 32 | low);
  if (known != pairs_.end() && graph_.dominates(known->second.second, graph_.current)) return known->second.first;

  // The search is recursive, and a chain of values can be as long as the kernel.
  constexpr u32 kDeepest = 512;
  if (open_joins_ == kDeepest) return graph_.make(Op::kJoin, Ty::kI64, low, high);

  const auto first = merged_.find(low), second = merged_.find(high);
  const bool were_merged = first != merged_.end() && second != merged_.end() && low != high &&
                           first->second.meeting == second->second.meeting;
  const Merged pair = were_merged ? Merged{first->second.meeting, first->second.low, second->second.low} : Merged{};
  ++open_joins_;
  const Id whole = were_merged ? merged_value(pair) : join_anew(low, high);
  --open_joins_;
  const InBlock there(graph_, were_merged ? meetings_[pair.meeting].block : graph_.current);
  note_pair(low, high, whole);
  return whole;
}

Id Merger::join_anew(Id low, Id high) {
  if (graph_.value_of(high) == 0) return graph_.resized(low, Ty::kI64);
  const Op op = graph_[high].op;
  const Id from = graph_.operand(high, 0), second = graph_.operand(high, 1);
  if (op == Op::kAshr && from == low && graph_.value_of(second) == 31) return graph_.make(Op::kSext, Ty::kI64, low);
  if (graph_.is(low, Op::kTrunc) && op == Op::kTrunc && graph_.is(from, Op::kLshr) &&
      graph_.operand(from, 0) == graph_.operand(low, 0) && graph_.value_of(graph_.operand(from, 1)) == 32)
    return graph_.operand(low, 0);

  // Where two constants have the same low dword, only the high one is chosen.
  const bool both_choose = graph_.is(low, Op::kSelect) && graph_.operand(low, 0) == from;
  if (op == Op::kSelect && (both_choose || (graph_.is(low, Op::kConstant) && graph_.is_uniform(second)))) {
    const Id if_set = join(both_choose ? graph_.operand(low, 1) : low, second);
    return graph_.select(from, if_set, join(both_choose ? graph_.operand(low, 2) : low, graph_.operand(high, 2)));
  }
  // The sign of a double is changed in its high dword alone.
  if (is_bitwise(op) && graph_.is(second, Op::kConstant))
    return graph_.with(op, join(low, from), *graph_.value_of(second) << 32 | (op == Op::kAnd ? low_bits(32) : 0));
  return graph_.make(Op::kJoin, Ty::kI64, low, high);
}

}  // namespace wavetank::jit
