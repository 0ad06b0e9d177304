#include "jit/planner.h"

namespace wavetank::jit {
namespace {

u32 after_slots(const CompiledKernel& compiled) {
  return compiled.frame + round_up(compiled.slot_count * sizeof(RangeSlot), 64);
}

}  // namespace

Planner::Planner(const Schedule& schedule, const CompiledKernel& compiled, const std::vector<Window>& windows,
                 const Host& host)
    : schedule_(schedule),
      graph_(schedule.graph),
      compiled_(compiled),
      windows_(windows),
      host_(host),
      spare_table_(after_slots(compiled)),
      storage_(schedule, host, compiled.run, spare_table_ + round_up(kAddressTableBytes, 64)),
      lasting_(graph_.size()) {}

void Planner::place_uniform_values() {
  u32 end = storage_.end;
  const auto give_variable = [&](Id id) {
    if (!storage_.outlast_pause.contains(id) && lasting_[id] == kNoValue) lasting_[id] = out_.variable(graph_[id].type);
  };
  for (const std::set<Id>* values : {&storage_.outlast_pause, &storage_.outlast_turn}) {
    for (const Id id : *values) {
      if (schedule_.has_buffer[id] || !places_.emplace(id, end).second) continue;
      end += 8;
      give_variable(id);
    }
  }
  for (const std::vector<Id>& phis : schedule_.phis)
    for (const Id phi : phis)
      if (graph_.is_uniform(phi)) give_variable(phi);
  images_ = round_up(end, 64);
}

Plan Planner::run() {
  out_.plan[0].immediate = host_.vector_bytes;
  place_uniform_values();
  for (size_t i = 0; i < graph_.blocks.size(); ++i) labels_.push_back(out_.new_label());
  fault_label_ = out_.new_label();
  const u32 start = out_.new_label();
  out_.jump(start);
  for (u32 block = 0; block < graph_.blocks.size(); ++block) plan_block(block);
  out_.label(fault_label_);
  out_.return_to(CompiledKernel::kFaultStep);

  out_.label(start);
  out_.argument(labels_[0], CompiledKernel::kEntryStep);
  for (const auto& [point, label] : points_) out_.argument(label, point);
  out_.add({Op::kSwitch});
  return std::move(out_.plan);
}

void Planner::define(Id id, Value value) {
  if (storage_.outlast_pause.contains(id)) {
    out_.put(value, 1, kNoValue, places_.at(id));
  } else if (lasting_[id] != kNoValue) {
    out_.set(lasting_[id], value);
  } else {
    lasting_[id] = value;
  }
  in_block_[id] = value;
  learnt_.push_back(id);
}

Value Planner::value_of(Id id) {
  if (id == kNoNode) return kNoValue;
  if (const auto known = in_block_.find(id); known != in_block_.end()) return known->second;
  if (lasting_[id] != kNoValue && out_.plan[lasting_[id]].op != Op::kVariable) return lasting_[id];
  const Value value = graph_.is_repeated(id)                ? compute_scalar(id)
                      : storage_.outlast_pause.contains(id) ? out_.fetch(graph_[id].type, 1, kNoValue, places_.at(id))
                                                            : out_.get(lasting_[id]);
  learnt_.push_back(id);
  return in_block_[id] = value;
}

Value Planner::compute_scalar(Id id) {
  const Node& node = graph_[id];
  const auto operand = [&](size_t index) { return value_of(graph_.operand(id, index)); };
  switch (node.op) {
    case Op::kConstant:
      return out_.constant(node.type, node.immediate);
    case Op::kField:
    case Op::kRead:
      return out_.add(
          {Op::kFetch, node.type, 1, node.skip, {operand(0), kNoValue, bytes_of(node.type)}, node.immediate});
    case Op::kLaneOf:
      return lane_of(id);
    case Op::kSeldom:
      return operand(0);
    case Op::kUnless:
      return unless(id);
    case Op::kResult:
      return results_.at(graph_.operand(id, 0)).at(node.immediate);
    default: {
      const std::array<Value, 3> operands = {operand(0), operand(1), operand(2)};
      return out_.arithmetic(node.op, node.type, operands, node.immediate);
    }
  }
}

Value Planner::unless(Id id) {
  const Value result = out_.variable(graph_[id].type);
  const u32 seldom = out_.new_label(), done = out_.new_label();
  out_.set(result, value_of(graph_.operand(id, 1)));
  out_.branch(value_of(graph_.operand(id, 0)), done, seldom, kMostlyTaken);
  const Scope scope(*this);
  out_.label(seldom);
  out_.set(result, value_of(graph_.operand(id, 2)));
  out_.jump(done);
  out_.label(done);
  return out_.get(result);
}

Value Planner::call(size_t helper, std::initializer_list<Value> arguments) {
  const Value helpers = out_.fetch(Ty::kI64, 1, kNoValue, offsetof(Wave, compiled));
  const Value function = out_.fetch(Ty::kI64, 1, helpers, i64(helper));
  for (const Value argument : arguments) out_.argument(argument);
  return out_.add({.op = Op::kCall, .type = Ty::kI64, .operands = {function}});
}

void Planner::fault_if_zero(Value result) {
  out_.require(out_.binary(Op::kUlt, out_.constant(Ty::kI64, 0), result), fault_label_);
}

void Planner::plan_uniform(Id id) {
  const Node& node = graph_[id];
  switch (node.op) {
    case Op::kWrite:
      return out_.put(value_of(graph_.operand(id, 1)), 1, kNoValue, node.immediate);
    case Op::kInterpret:
      return fault_if_zero(call(offsetof(Helpers, interpret), {out_.constant(Ty::kI64, node.immediate)}));
    case Op::kPieces:
      return plan_pieces(id, storage_.buffer(id).offset);
    case Op::kLoad:
      return plan_load(id);
    case Op::kStore:
      return plan_store(id);
    case Op::kWindow:
      return plan_window(id);
    default:
      define(id, compute_scalar(id));
  }
}

void Planner::plan_block(u32 block) {
  const GraphBlock& own = graph_.blocks[block];
  const Scope scope(*this);
  out_.label(labels_[block]);
  image_bytes_ = 0;
  for (const Schedule::Item& item : schedule_.items[block])
    item.is_loop ? plan_loop(item) : plan_uniform(item.nodes[0]);

  if (own.end == GraphBlock::End::kJump) return plan_edge({block, 0});
  if (own.end != GraphBlock::End::kBranch) {
    if (own.end == GraphBlock::End::kPause) points_.emplace_back(own.exits[0].step, labels_[own.exits[0].to]);
    return out_.return_to(own.exits[0].step);
  }
  const std::array<u32, 2> edges = {out_.new_label(), out_.new_label()};
  const auto depth_after = [&](u32 exit) { return graph_.blocks[own.exits[exit].to].loop_depth; };
  const Value condition = value_of(own.condition);
  if (depth_after(0) >= depth_after(1)) {
    out_.branch(condition, edges[0], edges[1], depth_after(1) < own.loop_depth ? kMostlyTaken : kEitherWay);
  } else {
    out_.branch(out_.with(Op::kXor, condition, 1), edges[1], edges[0],
                depth_after(0) < own.loop_depth ? kMostlyTaken : kEitherWay);
  }
  for (u32 exit = 0; exit < edges.size(); ++exit) {
    out_.label(edges[exit]);
    plan_edge({block, exit});
  }
}

void Planner::plan_edge(Edge edge) {
  const Exit& exit = graph_.blocks[edge.from].exits[edge.exit];
  const Scope scope(*this);
  std::vector<std::pair<Id, Id>> lane_moves;
  std::vector<std::pair<Id, Value>> moves;
  for (const auto& [phi, value] : schedule_.moves_of(edge)) {
    if (graph_.is_uniform(phi)) {
      moves.emplace_back(phi, value == kUndefined ? out_.constant(graph_[phi].type, 0) : value_of(value));
    } else if (value != kUndefined &&
               !(schedule_.has_buffer[value] && storage_.buffer_number(value) == storage_.buffer_number(phi))) {
      lane_moves.emplace_back(phi, value);
    }
  }
  plan_lane_moves(lane_moves);
  const Value exec = value_of(exit.exec);
  for (const auto& [phi, value] : moves)
    storage_.outlast_pause.contains(phi) ? out_.put(value, 1, kNoValue, places_.at(phi))
                                         : out_.set(lasting_[phi], value);
  if (exit.cost == 0) return out_.jump(labels_[exit.to]);

  const Value budget = out_.with(Op::kSub, out_.fetch(Ty::kI32, 1, kNoValue, offsetof(Wave, budget)), exit.cost);
  out_.put(budget, 1, kNoValue, offsetof(Wave, budget));
  const u32 over = out_.new_label();
  out_.branch(out_.binary(Op::kSlt, out_.constant(Ty::kI32, -1), budget), labels_[exit.to], over, kNearlyAlwaysTaken);
  out_.label(over);
  out_.put(out_.resized(exec, Ty::kI64), 1, kNoValue, offsetof(Wave, scalars) + kExec * 4);
  plan_end_of_turn(exit);
}

void Planner::plan_end_of_turn(const Exit& exit) {
  const std::vector<Id> live = storage_.live_at(exit.to);
  const auto move_all = [&](Access access) {
    for (const Id id : live) {
      if (schedule_.has_buffer[id]) {
        move_registers(id, access);
      } else if (!storage_.outlast_pause.contains(id)) {
        access == Access::kWrite ? out_.put(out_.get(lasting_[id]), 1, kNoValue, places_.at(id))
                                 : out_.set(lasting_[id], out_.fetch(graph_[id].type, 1, kNoValue, places_.at(id)));
      }
    }
  };
  move_all(Access::kWrite);
  out_.return_to(exit.step);
  out_.label(points_.emplace_back(exit.step, out_.new_label()).second);
  move_all(Access::kRead);
  out_.jump(labels_[exit.to]);
}

}  // namespace wavetank::jit
