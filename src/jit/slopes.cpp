#include "jit/slopes.h"

#include <bit>
#include <cstdlib>

namespace wavetank::jit {
namespace {

// With a steeper slope a guard would fail too often.
constexpr i64 kSteepestGuarded = 1 << 20;

// Whether the slope of its result can follow from those of its operands, when these are not all zero.
bool is_linear(const Graph& graph, Id value) {
  const std::optional<u64> by = graph.value_of(graph.operand(value, 1));
  switch (graph[value].op) {
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kShl:
    case Op::kTrunc:
    case Op::kJoin:
      return true;
    case Op::kZext:
    case Op::kSext:
      return graph[graph.operand(value, 0)].type != Ty::kFlag;
    case Op::kLshr:
    case Op::kAshr:
      return by.has_value();
    case Op::kAnd:
      return by && *by >= low_bits(24) && std::has_single_bit(*by + 1);
    default:
      return false;
  }
}

}  // namespace

u64 Slopes::run_starts() const {
  u64 starts = 0;
  for (u32 lane = 0; lane < graph_.lanes; lane += run) starts |= u64{1} << lane;
  return starts;
}

void Slopes::hint(Id node, Id like, i64 step) {
  const std::optional<i64> guessed = like == kNoNode ? step : guess(like);
  guesses_[node] = guessed;
  graph_.edit(node).from_ids = guessed.has_value();
}

// As in `threadIdx.y * blockDim.x`. A workgroup's sizes are read as 16 bits, which little else is.
bool Slopes::is_likely_one(Id factor) const {
  return is_one_wide_ && graph_.is_uniform(factor) && graph_[factor].possible_bits == low_bits(16);
}

std::optional<i64> Slopes::guess(Id value) {
  if (graph_.is_uniform(value)) return 0;
  if (!graph_[value].from_ids) return std::nullopt;
  if (const auto known = guesses_.find(value); known != guesses_.end()) return known->second;
  const std::optional<i64> guessed = guess_anew(value);
  return guesses_[value] = guessed;
}

std::optional<i64> Slopes::guess_anew(Id value) {
  const Node node = graph_[value];
  if (node.op == Op::kLane) return 1;
  if (node.op == Op::kTable) return i32(graph_.tables[node.immediate][1] - graph_.tables[node.immediate][0]);
  if (node.type == Ty::kFlag || is_floating(node.op)) return 0;

  const size_t first = node.op == Op::kSelect ? 1 : 0;
  const std::optional<i64> a = guess(graph_.operand(value, first)), b = guess(graph_.operand(value, first + 1));
  const std::optional<u64> by = graph_.value_of(graph_.operand(value, 1));
  // What is left of a product after a shift is a quotient.
  if (node.op == Op::kLshr || node.op == Op::kAshr) return a && by && (*a & low_bits(*by)) == 0 ? *a >> *by % 64 : 0;
  if (!a || !b) return std::nullopt;
  const auto wrapped = [&](u64 step) { return sign_extend(step, width_of(node.type)); };
  switch (node.op) {
    case Op::kAdd:
      return wrapped(u64(*a) + *b);
    case Op::kSub:
      return wrapped(u64(*a) - *b);
    case Op::kMul:
    case Op::kShl:
      if (by) return wrapped(node.op == Op::kMul ? *a * *by : u64(*a) << *by % 64);
      return (*a == 0 && *b == 0) || (node.op == Op::kMul && is_likely_one(graph_.operand(value, 1))) ? a
                                                                                                      : std::nullopt;
    case Op::kAnd:
      if (by && (*by & *a) == 0) return 0;
      [[fallthrough]];
    default:
      return wrapped(*a != 0 ? *a : *b);
  }
}

Slope Slopes::both(const Slope& a, const Slope& b, i64 step) {
  const auto combine = [&](Op op, Id x, Id y) { return x == kNoNode ? y : y == kNoNode ? x : graph_.binary(op, x, y); };
  return {step, combine(Op::kAnd, a.guard, b.guard), combine(Op::kOr, a.breaks, b.breaks)};
}

// No piece is longer than a run.
Id Slopes::last_of(Id value, i64 step) { return graph_.with(Op::kAdd, value, step * (run - 1)); }

void Slopes::guard_against_wrapping(Slope& slope, Id value, bool is_signed) {
  const u32 width = width_of(graph_[value].type);
  const u64 reach = std::abs(slope.step) * (run - 1), highest = low_bits(width - is_signed);
  // A value that never uses the top bit would have to leap over half of all numbers.
  if (graph_[value].possible_bits >> (width - 1) == 0 && reach < low_bits(width - 1)) return;
  const Op less = is_signed ? Op::kSlt : Op::kUlt;
  const Id holds = reach >= highest ? graph_.constant(Ty::kFlag, 0)
                   : slope.step > 0 ? graph_.with(less, value, highest - reach + 1)
                                    : graph_.inverted(graph_.with(less, value, highest + 1 + reach));
  slope = both(slope, {.guard = holds}, slope.step);
}

// For an operation on a sloping value and at most a constant.
std::optional<Slope> Slopes::derive_unary(Id value, Slope slope) {
  const Node node = graph_[value];
  const Id from = graph_.operand(value, 0);
  const u64 by = graph_[graph_.operand(value, 1)].immediate;
  if (node.op == Op::kTrunc) return slope;
  if (node.op == Op::kMul || node.op == Op::kShl) {
    slope.step = i64(node.op == Op::kMul ? slope.step * by : u64(slope.step) << by % 64);
    return slope;
  }

  if (slope.step > kSteepestGuarded || slope.step < -kSteepestGuarded) return std::nullopt;
  const auto guard_that_ends_agree = [&](Op op, u64 bits) {
    const Id same =
        graph_.binary(Op::kEq, graph_.with(op, from, bits), graph_.with(op, last_of(from, slope.step), bits));
    slope = both(slope, {.guard = same}, slope.step);
  };
  if (node.op == Op::kAnd) {
    guard_that_ends_agree(Op::kAnd, ~by);
  } else if (node.op != Op::kLshr && node.op != Op::kAshr) {
    guard_against_wrapping(slope, from, node.op == Op::kSext);
  } else if ((slope.step & low_bits(by)) == 0) {
    guard_against_wrapping(slope, from, node.op == Op::kAshr);
    slope.step >>= by;
  } else if (by >= 31) {
    // A sign, or a high dword.
    guard_that_ends_agree(node.op, by);
    slope.step = 0;
  } else {
    return std::nullopt;
  }
  return slope;
}

std::optional<Slope> Slopes::derive(Id value, bool may_break) {
  const Node node = graph_[value];
  const Id a = graph_.operand(value, 0), b = graph_.operand(value, 1);
  const std::optional<u64> by = graph_.value_of(b);
  if (node.op == Op::kLane) return Slope{1};
  if (graph_.is(a, Op::kLane) && by) {
    if (node.op == Op::kAnd && (*by + 1) % run == 0) return Slope{1};
    if (node.op == Op::kLshr && low_bits(*by) >= run - 1) return Slope{0};
  }
  if (!is_arithmetic(node.op)) return std::nullopt;

  const bool linear = is_linear(graph_, value);
  std::array<Slope, 3> slopes;
  for (size_t i = 0; i < node.operand_count; ++i) {
    const std::optional<Slope> slope =
        linear && may_break ? of(graph_.operand(value, i)) : exact(graph_.operand(value, i));
    if (!slope || (slope->step != 0 && !linear)) return std::nullopt;
    slopes[i] = *slope;
  }
  const u64 first = slopes[0].step, second = slopes[1].step;
  std::optional<Slope> slope = both(both(slopes[0], slopes[1], 0), slopes[2], 0);
  if (first == 0 && second == 0) return slope;

  if (node.op == Op::kAdd || node.op == Op::kSub) {
    slope->step = i64(node.op == Op::kAdd ? first + second : first - second);
  } else if (node.op == Op::kJoin && second == 0) {
    slope->step = i64(first);
    guard_against_wrapping(*slope, a, false);
  } else if (node.op == Op::kMul && !by && is_likely_one(b)) {
    slope = both(*slope, {.guard = graph_.with(Op::kEq, b, 1)}, i64(first));
  } else {
    slope = b == kNoNode || by ? derive_unary(value, slopes[0]) : std::nullopt;
  }
  if (slope) slope->step = sign_extend(slope->step, width_of(node.type));
  return slope;
}

std::optional<Slope> Slopes::exact(Id value) {
  if (graph_.is_uniform(value)) return Slope{};
  if (!graph_[value].from_ids) return std::nullopt;
  if (const auto known = slopes_.find(value); known != slopes_.end()) return known->second;
  if (const auto known = exact_.find(value); known != exact_.end()) return known->second;
  const std::optional<Slope> slope = derive(value, false);
  return exact_[value] = slope;
}

std::optional<Slope> Slopes::of(Id value) {
  if (const std::optional<Slope> slope = exact(value); slope || !graph_[value].from_ids || slopes_.contains(value))
    return slope;
  std::optional<Slope> slope = derive(value, true);
  if (const std::optional<i64> step = guess(value); step && !slope) {
    const Id kept = graph_.stored(value);
    const Id difference =
        graph_.plain(Op::kSub, graph_[value].type, {kept, graph_.plain(Op::kPrevious, graph_[value].type, {kept})});
    slope = {*step, kNoNode,
             graph_.inverted(graph_.plain(Op::kBallot, graph_.mask_type(), {graph_.with(Op::kEq, difference, *step)}))};
    broken_.insert(kept);
  }
  return slopes_[value] = slope;
}

Id Slopes::at(Id value, Id lane) {
  if (graph_.is_uniform(value)) return value;
  const u64 key = u64{value} << 32 | lane;
  if (const auto known = by_lane_.find(key); known != by_lane_.end()) return known->second;

  const Node node = graph_[value];
  const auto operand = [&](size_t index) { return at(graph_.operand(value, index), lane); };
  const std::optional<u64> number = graph_.value_of(lane);
  Id result = kNoNode;
  if (node.op == Op::kLane) {
    result = lane;
  } else if (node.op == Op::kTable && number) {
    result = graph_.constant(Ty::kI32, graph_.tables[node.immediate][*number]);
  } else if (node.op == Op::kLaneBit) {
    const Id mask = graph_.operand(value, 0);
    result = graph_.resized(graph_.binary(Op::kLshr, mask, graph_.resized(lane, graph_[mask].type)), Ty::kFlag);
  } else if (node.op == Op::kSelect && graph_[graph_.operand(value, 0)].from_ids &&
             graph_.is(operand(0), Op::kConstant)) {
    result = operand(graph_.value_of(operand(0)) != 0 ? 1 : 2);
  } else if (is_arithmetic(node.op) && node.from_ids && (number || !broken_.contains(value))) {
    const std::array<Id, 3> operands = {operand(0), operand(1), operand(2)};
    result = graph_.make(node.op, node.type, operands[0], operands[1], operands[2], node.immediate);
  } else {
    result = graph_.plain(Op::kLaneOf, node.type, {graph_.stored(value), lane});
  }
  return by_lane_[key] = result;
}

std::optional<LaneTable> Slopes::constants_of(Id value) {
  LaneTable table{};
  for (u32 lane = 0; lane < graph_.lanes; ++lane) {
    const std::optional<u64> known = graph_[value].from_ids ? graph_.value_of(in_lane(value, lane)) : std::nullopt;
    if (!known) return std::nullopt;
    table[lane] = *known;
  }
  return table;
}

// Of a run in which a dword counts up from `first`. Both are extended to 64 bits.
Id Slopes::lanes_below(Id first, Id bound, bool may_wrap) {
  const auto before = [&](Id count) {
    const Id lanes = graph_.with(Op::kSmax, count, 0), all = graph_.constant(Ty::kI64, low_bits(run));
    const Id some =
        graph_.inverted(graph_.binary(Op::kShl, graph_.constant(Ty::kI64, ~u64{0}), graph_.with(Op::kAnd, lanes, 63)));
    return graph_.select(graph_.with(Op::kSlt, count, run), some, all);
  };
  const Id count = graph_.binary(Op::kSub, bound, first);
  if (!may_wrap) return before(count);
  const Id to_wrap = graph_.binary(Op::kSub, graph_.constant(Ty::kI64, u64{1} << 32), first);
  const Id before_wrap = before(to_wrap);
  const Id after_wrap =
      graph_.binary(Op::kAnd, before(graph_.binary(Op::kAdd, to_wrap, bound)), graph_.inverted(before_wrap));
  return graph_.binary(Op::kOr, before(count), after_wrap);
}

// A bounds check takes a few scalar instructions this way. Returns kNoNode for any other comparison.
Id Slopes::ballot_of_comparison(Id flag) {
  constexpr u32 kMostRuns = 4;
  const Op op = graph_[flag].op;
  Id counter = graph_.operand(flag, 0), bound = graph_.operand(flag, 1);
  if (!compares_integers(op) || graph_[counter].type != Ty::kI32 || graph_.lanes / run > kMostRuns) return kNoNode;
  const auto step_of = [&](Id value) -> std::optional<i64> {
    const std::optional<Slope> slope = exact(value);
    return slope && slope->guard == kNoNode && slope->breaks == kNoNode ? std::optional(slope->step) : std::nullopt;
  };
  const bool swapped = step_of(bound) == 1 || graph_.is_uniform(counter);
  if (swapped) std::swap(counter, bound);
  const std::optional<i64> step = step_of(counter);
  if (step_of(bound) != 0 || (step != 0 && step != 1)) return kNoNode;

  // Most often the check is that an index is below a bound, and all lanes pass it.
  const bool expected = op != Op::kEq && !swapped;
  const Id all = graph_.constant(Ty::kI64, low_bits(run));
  Id mask = graph_.constant(Ty::kI64, 0), all_agree = graph_.constant(Ty::kFlag, 1);
  for (u32 lane = 0; lane < graph_.lanes; lane += run) {
    const auto unsigned_at = [&](Id value) {
      return graph_.resized(graph_.with(Op::kXor, in_lane(value, lane), op == Op::kSlt ? 1u << 31 : 0), Ty::kI64);
    };
    const auto seldom = [&](Id value) { return graph_.plain(Op::kSeldom, graph_[value].type, {value}); };
    Id part = kNoNode, agrees = in_lane(flag, lane);
    if (step == 0) {
      part = graph_.select(seldom(agrees), all, graph_.constant(Ty::kI64, 0));
      if (!expected) agrees = graph_.inverted(agrees);
    } else {
      const Id first = unsigned_at(counter), limit = unsigned_at(bound);
      const bool may_wrap = graph_[first].possible_bits + run > u64{1} << 32;
      const Id below = lanes_below(seldom(first), seldom(limit), may_wrap);
      const Id up_to = lanes_below(seldom(first), graph_.with(Op::kAdd, seldom(limit), 1), may_wrap);
      part = op == Op::kEq ? graph_.binary(Op::kXor, up_to, below)
             : swapped     ? graph_.binary(Op::kXor, up_to, all)
                           : below;
      const Id last = graph_.with(Op::kAdd, first, run - 1);
      agrees = graph_.binary(Op::kUlt, last, limit);
    }
    all_agree = graph_.binary(Op::kAnd, all_agree, agrees);
    mask = graph_.binary(Op::kOr, mask, graph_.with(Op::kShl, part, lane));
  }
  const Ty type = graph_.mask_type();
  return graph_.plain(Op::kUnless, type,
                      {all_agree, graph_.constant(type, expected ? ~u64{0} : 0), graph_.resized(mask, type)});
}

Id Slopes::ballot(Id flag) {
  const Ty type = graph_.mask_type();
  if (graph_.is_uniform(flag)) return graph_.make(Op::kSext, type, flag);
  if (graph_.is(flag, Op::kXor) && graph_.is(graph_.operand(flag, 1), Op::kConstant))
    return graph_.inverted(ballot(graph_.operand(flag, 0)));
  if (graph_.is(flag, Op::kAnd) && graph_.is_uniform(graph_.operand(flag, 1))) {
    const Id varying = ballot(graph_.operand(flag, 0));
    return graph_.binary(Op::kAnd, varying, ballot(graph_.operand(flag, 1)));
  }
  if (const std::optional<LaneTable> known = constants_of(flag)) {
    u64 mask = 0;
    for (u32 lane = 0; lane < graph_.lanes; ++lane) mask |= u64{(*known)[lane]} << lane;
    return graph_.constant(type, mask);
  }
  const Id closed = ballot_of_comparison(flag);
  return closed != kNoNode ? closed : graph_.plain(Op::kBallot, type, {flag});
}

}  // namespace wavetank::jit
