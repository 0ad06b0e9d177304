#include "jit/schedule.h"

#include <algorithm>
#include <set>
#include <utility>

namespace wavetank::jit {
namespace {

constexpr u32 kNowhere = ~0u;

// Finds each node's block. Those that nothing needs are nowhere.
class Placement {
 public:
  explicit Placement(const Graph& graph) : block_of(graph.size(), kNowhere), graph_(graph), earliest_(graph.size()) {
    find_needed();
    for (Id id = 0; id < graph.size(); ++id) find_earliest(id);
    // A node's users have higher numbers, but for phis, and those have been counted.
    for (Id id = graph.size(); id-- > 0;) {
      if (!is_needed_[id]) continue;
      block_of[id] = graph[id].is_pinned ? graph[id].block : choose_block(id);
      if (!graph.is(id, Op::kPhi))
        for (const Id operand : graph.operands(id)) use(operand, block_of[id]);
    }
  }

  std::vector<u32> block_of;

 private:
  void use(Id id, u32 block) {
    if (id != kNoNode) block_of[id] = block_of[id] == kNowhere ? block : graph_.common_dominator(block_of[id], block);
  }

  void find_needed() {
    std::vector<Id> pending;
    for (Id id = 0; id < graph_.size(); ++id)
      if (has_effect(graph_[id].op)) pending.push_back(id);
    for (u32 block = 0; block < graph_.blocks.size(); ++block) {
      const GraphBlock& own = graph_.blocks[block];
      for (const Id id : {own.condition, own.exits[0].exec, own.exits[1].exec}) use(pending.emplace_back(id), block);
    }
    is_needed_.resize(graph_.size());
    while (!pending.empty()) {
      const Id id = pending.back();
      pending.pop_back();
      if (id == kNoNode || is_needed_[id]) continue;
      is_needed_[id] = true;
      for (size_t i = 0; const Id operand : graph_.operands(id)) {
        pending.push_back(operand);
        if (graph_.is(id, Op::kPhi)) use(operand, graph_.blocks[graph_[id].block].entries[i++].from);
      }
    }
  }

  void find_earliest(Id id) {
    u32& earliest = earliest_[id];
    if (graph_[id].is_pinned) {
      earliest = graph_[id].block;
      return;
    }
    for (const Id operand : graph_.operands(id))
      if (graph_.blocks[earliest_[operand]].depth > graph_.blocks[earliest].depth) earliest = earliest_[operand];
  }

  // Data stays where the compiler put it, beside its operands. The rest waits until it is needed, but not in a loop.
  u32 choose_block(Id id) const {
    const Node& node = graph_[id];
    u32 best = block_of[id];
    const bool is_data = node.op == Op::kBallot ? !graph_[graph_.operand(id, 0)].from_ids : !node.from_ids;
    if (is_data && graph_.dominates(node.block, best)) return node.block;
    for (u32 block = best;
         graph_.blocks[block].depth > graph_.blocks[earliest_[id]].depth && graph_.blocks[best].loop_depth != 0;) {
      block = graph_.blocks[block].dominator;
      if (graph_.blocks[block].loop_depth < graph_.blocks[best].loop_depth) best = block;
    }
    return best;
  }

  const Graph& graph_;
  std::vector<u32> earliest_;
  std::vector<bool> is_needed_;
};

// Orders one block's nodes. They are taken by their numbers, and a lane loop is put off for as long as it can be.
class Sequence {
 public:
  enum class When : u8 { kDone, kInLoop, kAfterLoop };

  Sequence(const Graph& graph, std::vector<When>& when) : graph_(graph), when_(when) {}

  std::vector<Schedule::Item> run(const std::vector<Id>& nodes) {
    for (const Id id : nodes) add(id);
    end_loop();
    return std::move(items_);
  }

 private:
  void add(Id id) {
    const Node& node = graph_[id];
    When latest = When::kDone;
    for (const Id operand : graph_.operands(id)) latest = std::max(latest, when_[operand]);
    if (is_in_loop(node) && !graph_.is_repeated(id)) return add_to_loop(id, latest);
    if (graph_.is_repeated(id) && node.level == Level::kVarying) {
      when_[id] = latest;
      return after_.push_back(id);
    }
    if (node.is_pinned) {
      if (latest != When::kDone || disturbs_loop(node.op)) end_loop();
    } else if (latest != When::kDone) {
      when_[id] = When::kAfterLoop;
      return after_.push_back(id);
    }
    add_uniform(id);
  }

  void add_to_loop(Id id, When latest) {
    // A loop with a permute has to be unrolled.
    constexpr size_t kLongestWithPermute = 24;
    const Node& node = graph_[id];
    const bool permutes = node.op == Op::kPermute;
    const Id pointer = graph_.operand(id, 0);
    // Later rounds of a global load may read the places in scratch that this round would write.
    const bool may_pass_load = node.op == Op::kWriteLanes && pointer != kNoNode && loop_may_load_scratch_;
    if (latest == When::kAfterLoop || (latest == When::kInLoop && crosses_lanes(node)) || may_pass_load ||
        ((permutes || loop_permutes_) && loop_.size() >= kLongestWithPermute && node.op != Op::kReadLanes))
      end_loop();
    loop_.push_back(id);
    when_[id] = node.op == Op::kBallot ? When::kAfterLoop : When::kInLoop;
    loop_reads_ |= node.op == Op::kReadLanes;
    // A load's helper may write the wave's temporary rows.
    loop_minds_loads_ |= node.op == Op::kWriteLanes || (node.op == Op::kReadLanes && pointer == kNoNode);
    loop_may_load_scratch_ |=
        graph_.scratch_is_addressed && node.op == Op::kReadLanes && !graph_.is(pointer, Op::kField);
    loop_permutes_ |= permutes;
  }

  bool disturbs_loop(Op op) const {
    return op == Op::kStore || op == Op::kInterpret ? loop_reads_ || loop_minds_loads_
                                                    : op == Op::kLoad && loop_minds_loads_;
  }

  void add_uniform(Id id) {
    if (!graph_.is_repeated(id)) items_.push_back({{id}});
  }

  void end_loop() {
    for (const Id id : loop_) when_[id] = When::kDone;
    if (!loop_.empty()) items_.push_back({std::exchange(loop_, {}), true});
    for (const Id id : std::exchange(after_, {})) {
      when_[id] = When::kDone;
      add_uniform(id);
    }
    loop_reads_ = loop_minds_loads_ = loop_may_load_scratch_ = loop_permutes_ = false;
  }

  const Graph& graph_;
  std::vector<When>& when_;
  std::vector<Schedule::Item> items_;
  std::vector<Id> loop_, after_;
  bool loop_reads_ = false, loop_minds_loads_ = false, loop_may_load_scratch_ = false, loop_permutes_ = false;
};

}  // namespace

Schedule::Schedule(const Graph& of_graph) : graph(of_graph), phis(graph.blocks.size()), has_buffer(graph.size()) {
  std::vector<std::vector<Id>> by_block(graph.blocks.size());
  const Placement placement(graph);
  for (Id id = 0; id < graph.size(); ++id)
    if (const u32 block = placement.block_of[id]; block != kNowhere)
      (graph.is(id, Op::kPhi) ? phis : by_block)[block].push_back(id);
  std::vector<Sequence::When> when(graph.size());
  for (const std::vector<Id>& nodes : by_block) items.push_back(Sequence(graph, when).run(nodes));

  std::vector<const Item*> item_of(graph.size());
  for (u32 block = 0; block < items.size(); ++block) {
    for (const Item& item : items[block]) {
      for (const Id id : item.nodes) {
        item_of[id] = &item;
        has_buffer[id] = graph.is(id, Op::kPieces);
        for_each_input(id, [&](Id input) {
          has_buffer[input] = has_buffer[input] || (!graph.is_uniform(input) && item_of[input] != &item);
        });
      }
    }
  }
  for (const std::vector<Id>& of_block : phis) {
    for (const Id phi : of_block) {
      if (graph.is_uniform(phi)) continue;
      has_buffer[phi] = true;
      for_each_input(phi, [&](Id input) { has_buffer[input] = has_buffer[input] || !graph.is_uniform(input); });
    }
  }
}

void Schedule::for_each_source(Id id, const std::function<void(Id)>& visit) const {
  if (id == kNoNode) return;
  if (!graph.is_repeated(id)) return visit(id);
  std::set<Id> seen;
  for (std::vector<Id> pending = {id}; !pending.empty();) {
    const Id next = pending.back();
    pending.pop_back();
    for (const Id operand : graph.operands(next))
      if (seen.insert(operand).second) graph.is_repeated(operand) ? pending.push_back(operand) : visit(operand);
  }
}

void Schedule::for_each_input(Id id, const std::function<void(Id)>& visit) const {
  for (const Id operand : graph.operands(id)) for_each_source(operand, visit);
}

std::vector<std::pair<Id, Id>> Schedule::moves_of(Edge edge) const {
  const u32 to = graph.blocks[edge.from].exits[edge.exit].to;
  const std::vector<Edge>& entries = graph.blocks[to].entries;
  const size_t index = std::ranges::find(entries, edge) - entries.begin();
  std::vector<std::pair<Id, Id>> moves;
  for (const Id phi : phis[to]) moves.emplace_back(phi, graph.operand(phi, index));
  return moves;
}

}  // namespace wavetank::jit
