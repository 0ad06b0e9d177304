// The rules that simplify nodes as they are made. They are not there to save instructions, which LLVM would do too,
// but to bring out what later steps look for: uniform parts of addresses, and masks that come back to what they were.
// Floating-point arithmetic is never folded, because its results depend on the wave's mode.
#include <algorithm>
#include <bit>

#include "exec/id_layout.h"
#include "jit/graph.h"

namespace wavetank::jit {
namespace {

bool is_commutative(Op op) {
  return op == Op::kAdd || op == Op::kMul || op == Op::kAnd || op == Op::kOr || op == Op::kXor || op == Op::kEq;
}

// Compilers use 64-bit sums for their low dwords, with anything at all in the high ones.
bool is_widened(const Graph& graph, Id id) {
  const auto has_join = [&](Id sum) {
    return graph.is(sum, Op::kAdd) &&
           (graph.is(graph.operand(sum, 0), Op::kJoin) || graph.is(graph.operand(sum, 1), Op::kJoin));
  };
  const Id first = graph.operand(id, 0);
  return has_join(id) || (graph.is(id, Op::kAdd) && has_join(first)) ||
         (graph.is(id, Op::kMul) && graph.is(first, Op::kZext));
}

// Each part is narrowed in turn, and a part that is shared as often as it is used.
bool has_few_widened_parts(const Graph& graph, Id id, u32& tries) {
  if (!is_widened(graph, id)) return true;
  if (tries == 0) return false;
  --tries;
  return has_few_widened_parts(graph, graph.operand(id, 0), tries) &&
         has_few_widened_parts(graph, graph.operand(id, 1), tries);
}

}  // namespace

Id Graph::make(Op op, Ty type, Id a, Id b, Id c, i64 immediate) {
  const auto rank = [&](Id id) { return std::tuple(!is(id, Op::kConstant), nodes_[id].level, id); };
  if (is_commutative(op) && rank(a) < rank(b)) std::swap(a, b);

  Id folded = is(a, Op::kConstant) && c == kNoNode && (b == kNoNode || is(b, Op::kConstant)) ? evaluate(op, type, a, b)
                                                                                             : kNoNode;
  if (folded != kNoNode) return folded;
  if (op == Op::kAdd || op == Op::kSub) folded = fold_sum(op, type, a, b);
  if (op == Op::kMul || op == Op::kShl) folded = fold_product(op, type, a, b);
  if (op == Op::kAnd) folded = fold_and(type, a, b);
  if (op == Op::kOr) folded = fold_or(type, a, b);
  if (op == Op::kXor) folded = fold_xor(type, a, b);
  if (op == Op::kLshr || op == Op::kAshr) folded = fold_right_shift(op, type, a, b);
  if (compares_integers(op)) folded = fold_comparison(op, a, b);
  if (op == Op::kSelect) folded = fold_select(type, a, b, c);
  if (op >= Op::kTrunc && op <= Op::kSext) folded = fold_cast(op, type, a);
  if (op == Op::kAsFloat) {
    const bool needs_fence = flushes_denormals ? !is_floating(nodes_[a].op) || is(a, Op::kSiToFp) || is(a, Op::kUiToFp)
                                               : is(a, Op::kConstant) || is(a, Op::kXor) || is(a, Op::kOr);
    folded = needs_fence ? plain(Op::kFence, type, {a}) : a;
  }
  if (folded != kNoNode) return folded;

  const Id id = plain(op, type, {a, b, c}, immediate);
  return nodes_[id].possible_bits == 0 ? constant(type, 0) : id;
}

Id Graph::evaluate(Op op, Ty type, Id a, Id b) {
  const u32 width = width_of(nodes_[a].type);
  const u64 x = nodes_[a].immediate, y = nodes_[b].immediate;
  const i64 signed_x = sign_extend(x, width), signed_y = sign_extend(y, width);
  // clang-format off
  switch (op) {
    case Op::kAdd:      return constant(type, x + y);
    case Op::kSub:      return constant(type, x - y);
    case Op::kMul:      return constant(type, x * y);
    case Op::kAnd:      return constant(type, x & y);
    case Op::kOr:       return constant(type, x | y);
    case Op::kXor:      return constant(type, x ^ y);
    case Op::kShl:      return constant(type, x << y % width);
    case Op::kLshr:     return constant(type, x >> y % width);
    case Op::kAshr:     return constant(type, signed_x >> y % width);
    case Op::kEq:       return constant(type, x == y);
    case Op::kUlt:      return constant(type, x < y);
    case Op::kSlt:      return constant(type, signed_x < signed_y);
    case Op::kTrunc:
    case Op::kZext:     return constant(type, x);
    case Op::kSext:     return constant(type, signed_x);
    case Op::kJoin:     return constant(type, x | y << 32);
    case Op::kSmin:     return constant(type, std::min(signed_x, signed_y));
    case Op::kSmax:     return constant(type, std::max(signed_x, signed_y));
    case Op::kUmin:     return constant(type, std::min(x, y));
    case Op::kUmax:     return constant(type, std::max(x, y));
    case Op::kPopcount: return constant(type, std::popcount(x));
    case Op::kReverseBits: return constant(type, __builtin_bitreverse64(x) >> (64 - width));
    case Op::kTrailingZeros: return constant(type, std::min<u32>(std::countr_zero(x), width));
    default:            return kNoNode;
  }
  // clang-format on
}

Id Graph::fold_sum(Op op, Ty type, Id a, Id b) {
  const Parts x = parts_of(a), y = parts_of(b);
  // On data, taking two sums apart would only add to the work.
  if (x.varying != kNoNode && y.varying != kNoNode && !(nodes_[a].from_ids && nodes_[b].from_ids)) return kNoNode;
  const auto combine = [&](Id first, Id second) {
    if (second == kNoNode) return first;
    if (op == Op::kSub)
      return first == second ? kNoNode : plain(op, type, {first == kNoNode ? constant(type, 0) : first, second});
    return first == kNoNode ? second : plain(op, type, {std::max(first, second), std::min(first, second)});
  };
  return sum_of(type, {combine(x.varying, y.varying), combine(x.uniform, y.uniform),
                       op == Op::kSub ? x.constant - y.constant : x.constant + y.constant});
}

Id Graph::fold_product(Op op, Ty type, Id a, Id b) {
  const std::optional<u64> by = value_of(b);
  if (op == Op::kShl && by == 0) return a;
  if (op == Op::kMul && by == 0) return b;
  if (op == Op::kMul && by && std::has_single_bit(*by)) return with(Op::kShl, a, std::countr_zero(*by));
  if (op == Op::kShl && by && is(a, Op::kShl) && is(operand(a, 1), Op::kConstant)) {
    const u64 both = *by + *value_of(operand(a, 1));
    return both < width_of(type) ? with(op, operand(a, 0), both) : constant(type, 0);
  }

  if (!is(a, Op::kAdd) || !nodes_[a].from_ids || !is_uniform(b) || !is_uniform(operand(a, 1))) return kNoNode;
  if (is_uniform(a) && !(by && is(operand(a, 1), Op::kConstant))) return kNoNode;
  const Id first = make(op, type, operand(a, 0), b);
  return make(Op::kAdd, type, first, make(op, type, operand(a, 1), b));
}

bool Graph::is_disjoint_sum(Id id) const {
  return is(id, Op::kAdd) && (nodes_[operand(id, 0)].possible_bits & nodes_[operand(id, 1)].possible_bits) == 0;
}

Id Graph::packed_ids(const std::array<Id, 3>& ids) {
  Id packed = ids[0];
  for (u32 axis = 1; axis < ids.size(); ++axis)
    if (value_of(ids[axis]) != 0)
      packed = plain(Op::kOr, Ty::kI32,
                     {plain(Op::kShl, Ty::kI32, {ids[axis], constant(Ty::kI32, axis * kIdBits)}), packed});
  ids_ = ids;
  if (packed != ids[0]) packed_ = packed;
  return packed;
}

// The packed IDs, shifted right and masked, if that leaves only one of them.
Id Graph::id_field(Id packed, u32 shift, u64 mask) {
  const u64 wanted = mask << shift & nodes_[packed].possible_bits;
  if (packed != packed_ || wanted == 0) return kNoNode;
  const u32 axis = std::countr_zero(wanted) / kIdBits, at = axis * kIdBits;
  if (axis >= ids_.size() || wanted >> (at + kIdBits) != 0) return kNoNode;
  return with(Op::kAnd, at >= shift ? with(Op::kShl, ids_[axis], at - shift) : with(Op::kLshr, ids_[axis], shift - at),
              mask);
}

Id Graph::fold_and(Ty type, Id a, Id b) {
  if (implies(a, b)) return a;
  if (implies(b, a)) return b;
  const std::optional<u64> mask = value_of(b);
  if (!mask) return kNoNode;
  const Id first = operand(a, 0), second = operand(a, 1);
  if (is(a, Op::kAnd) && is(second, Op::kConstant)) return with(Op::kAnd, first, *mask & *value_of(second));
  if (is_disjoint_sum(a)) {
    const Id masked = make(Op::kAnd, type, first, b);
    return make(Op::kAdd, type, masked, make(Op::kAnd, type, second, b));
  }
  return is(a, Op::kLshr) && is(second, Op::kConstant) ? id_field(first, *value_of(second), *mask)
                                                       : id_field(a, 0, *mask);
}

Id Graph::fold_or(Ty type, Id a, Id b) {
  if (implies(a, b)) return b;
  if (implies(b, a)) return a;
  // The lanes of an `if` and those of its `else`.
  for (const auto& [rest, part] : {std::pair(a, b), std::pair(b, a)})
    for (const size_t i : {0, 1})
      if (is(rest, Op::kXor) && operand(rest, i) == part && implies(part, operand(rest, 1 - i)))
        return operand(rest, 1 - i);
  const bool is_sum = type != Ty::kFlag && (nodes_[a].possible_bits & nodes_[b].possible_bits) == 0;
  return is_sum && !is_uniform(a) && nodes_[a].from_ids && nodes_[b].from_ids ? make(Op::kAdd, type, a, b) : kNoNode;
}

Id Graph::fold_xor(Ty type, Id a, Id b) {
  if (a == b) return constant(type, 0);
  if (value_of(b) == 0) return a;
  for (const auto& [both, one] : {std::pair(a, b), std::pair(b, a)})
    for (const size_t i : {0, 1})
      if (is(both, Op::kXor) && operand(both, i) == one) return operand(both, 1 - i);
  return kNoNode;
}

Id Graph::fold_right_shift(Op op, Ty type, Id a, Id b) {
  const u32 width = width_of(type);
  if (op == Op::kAshr && nodes_[a].possible_bits >> (width - 1) == 0) return make(Op::kLshr, type, a, b);
  const std::optional<u64> by = value_of(b);
  if (by == 0) return a;
  if (!by || *by >= width) return kNoNode;
  const Id first = operand(a, 0), second = operand(a, 1);
  // That is how compilers extend an index and scale it in one instruction.
  if (*by <= 32 && is(a, Op::kJoin) && (*by == 32 || value_of(first) == 0))
    return with(Op::kShl, make(op == Op::kAshr ? Op::kSext : Op::kZext, type, second), 32 - *by);
  if (op == Op::kAshr) return kNoNode;

  if (*by == 32 && is(a, Op::kSext) && nodes_[first].type == Ty::kI32) return resized(with(Op::kAshr, first, 31), type);
  if (is(a, Op::kShl) && is(second, Op::kConstant)) {
    const u64 left = *value_of(second);
    const Id kept = with(Op::kAnd, first, low_bits(width - left));
    return left >= *by ? with(Op::kShl, kept, left - *by) : with(Op::kLshr, kept, *by - left);
  }
  if (is_disjoint_sum(a)) {
    const Id shifted = make(op, type, first, b);
    return make(Op::kAdd, type, shifted, make(op, type, second, b));
  }
  return id_field(a, *by, low_bits(width - *by));
}

Id Graph::fold_comparison(Op op, Id a, Id b) {
  if (a == b) return constant(Ty::kFlag, op == Op::kEq);
  const std::optional<u64> bound = value_of(b);
  if (op == Op::kUlt && bound && (*bound == 0 || *bound > nodes_[a].possible_bits))
    return constant(Ty::kFlag, *bound != 0);
  if (op == Op::kUlt && value_of(a) >= nodes_[b].possible_bits) return constant(Ty::kFlag, 0);
  if (op != Op::kEq || !bound) return kNoNode;
  if ((*bound & ~nodes_[a].possible_bits) != 0) return constant(Ty::kFlag, 0);
  if (is_disjoint_sum(a) && !is_uniform(a) && is_uniform(operand(a, 1))) {
    const u64 own_bits = nodes_[operand(a, 0)].possible_bits;
    const Id own = with(Op::kEq, operand(a, 0), *bound & own_bits);
    return binary(Op::kAnd, own, with(Op::kEq, operand(a, 1), *bound & ~own_bits));
  }
  if (!is(a, Op::kZext) || nodes_[operand(a, 0)].type != Ty::kFlag) return kNoNode;
  return *bound == 0 ? inverted(operand(a, 0)) : operand(a, 0);
}

Id Graph::fold_select(Ty type, Id flag, Id a, Id b) {
  if (const std::optional<u64> known = value_of(flag)) return *known != 0 ? a : b;
  if (a == b || b == kUndefined) return a;
  if (a == kUndefined) return b;
  if (is(flag, Op::kXor) && value_of(operand(flag, 1)) == 1) return select(operand(flag, 0), b, a);
  if (is(a, Op::kSelect) && operand(a, 0) == flag) return select(flag, operand(a, 1), b);
  if (is(b, Op::kSelect) && operand(b, 0) == flag) return select(flag, a, operand(b, 2));
  if (type == Ty::kFlag && value_of(a) == 1) return make(Op::kOr, type, flag, b);
  if (type == Ty::kFlag && value_of(b) == 0) return make(Op::kAnd, type, flag, a);
  return kNoNode;
}

Id Graph::fold_cast(Op op, Ty type, Id a) {
  const Ty from = nodes_[a].type;
  if (from == type) return a;
  const Id inner = operand(a, 0);
  if (op == Op::kSext && nodes_[a].possible_bits >> (width_of(from) - 1) == 0) return resized(a, type);
  if (op != Op::kTrunc) return is(a, op) ? make(op, type, inner) : kNoNode;

  if (is(a, Op::kJoin) || is(a, Op::kZext) || is(a, Op::kTrunc)) return resized(inner, type);
  if (u32 tries = 64; is_widened(*this, a) && has_few_widened_parts(*this, a, tries)) {
    const Id first = resized(inner, type);
    return make(nodes_[a].op, type, first, resized(operand(a, 1), type));
  }
  if (is(a, Op::kSext))
    return make(width_of(nodes_[inner].type) > width_of(type) ? Op::kTrunc : Op::kSext, type, inner);
  return kNoNode;
}

}  // namespace wavetank::jit
