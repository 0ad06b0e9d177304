#include "jit/graph.h"

#include <algorithm>
#include <bit>

namespace wavetank::jit {
namespace {

// What repeating a node is worth, rather than keeping its lanes in memory.
constexpr u32 kMostCostToRepeat = 3, kUnrepeatable = 255;
// Searches through such nodes are recursive.
constexpr u32 kDeepestFromIds = 250;

u32 own_cost(Op op) {
  switch (op) {
    case Op::kLane:
    case Op::kTable:
    case Op::kAdd:
    case Op::kAnd:
    case Op::kShl:
    case Op::kLshr:
    case Op::kEq:
      return 1;
    case Op::kLaneBit:
      return 2;
    default:
      return kUnrepeatable;
  }
}

Level level_of(Op op, Level of_operands) {
  switch (op) {
    case Op::kLane:
    case Op::kTable:
    case Op::kLaneBit:
    case Op::kStored:
    case Op::kPack:
      return Level::kVarying;
    case Op::kPieceLane:
    case Op::kSeldom:
      return Level::kPiece;
    case Op::kUnless:
    case Op::kBallot:
    case Op::kPieces:
      return Level::kUniform;
    default:
      return of_operands;
  }
}

}  // namespace

size_t Graph::Key::operator()(const Key& key) const {
  u64 hash = key.immediate;
  for (const u32 word : key.words) hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
  return hash;
}

Graph::Graph(u32 lane_count) : lanes(lane_count), blocks(1), nodes_{{}, {.type = Ty::kI32}} {
  piece_lane = plain(Op::kPieceLane, Ty::kI32, {});
}

Id Graph::append(Node node, std::span<const Id> operands) {
  node.block = current;
  nodes_.push_back(node);
  set_operands(nodes_.size() - 1, operands);
  return nodes_.size() - 1;
}

void Graph::set_operands(Id phi, std::span<const Id> operands) {
  nodes_[phi].first_operand = operands_.size();
  nodes_[phi].operand_count = operands.size();
  operands_.insert(operands_.end(), operands.begin(), operands.end());
}

Id Graph::plain(Op op, Ty type, std::array<Id, 3> operands, i64 immediate) {
  // Sharing data between blocks would compute it on paths that have no use for it, and keep it in memory meanwhile.
  const bool is_data = std::ranges::any_of(operands, [&](Id id) { return !nodes_[id].from_ids; });
  const auto [entry, is_new] = pure_.try_emplace({{u32(op) << 8 | u32(type), operands[0], operands[1], operands[2],
                                                   is_data && !is_view(op, operands) ? current : 0},
                                                  immediate});
  if (!is_new) return entry->second;

  Node node{.op = op, .type = type, .immediate = immediate};
  u32 cost = own_cost(op), depth = 0;
  for (const Id operand : operands) {
    node.level = std::max(node.level, nodes_[operand].level);
    node.from_ids &= nodes_[operand].from_ids;
    cost += nodes_[operand].cost;
    depth = std::max(depth, nodes_[operand].depth + 1u);
  }
  node.level = op == Op::kLaneOf ? nodes_[operands[1]].level : level_of(op, node.level);
  node.from_ids = node.level != Level::kVarying || (node.from_ids && depth <= kDeepestFromIds);
  node.depth = node.level == Level::kVarying && node.from_ids ? depth : 0;
  node.cost = node.level != Level::kVarying ? 0 : cost > kMostCostToRepeat ? kUnrepeatable : cost;
  node.is_view = is_view(op, operands);
  node.possible_bits = possible_bits_of(node, operands) & low_bits(width_of(type));
  return entry->second = append(node, {operands.begin(), std::ranges::find(operands, kNoNode)});
}

Id Graph::pinned(Op op, Ty type, Level level, std::span<const Id> operands, i64 immediate) {
  const bool varies = level == Level::kVarying;
  return append({.op = op,
                 .type = type,
                 .level = level,
                 .is_pinned = true,
                 .from_ids = !varies,
                 .cost = u8(varies ? kUnrepeatable : 0),
                 .immediate = immediate,
                 .possible_bits = low_bits(width_of(type))},
                operands);
}

u64 Graph::possible_bits_of(const Node& node, const std::array<Id, 3>& operands) const {
  const u64 a = nodes_[operands[0]].possible_bits, b = nodes_[operands[1]].possible_bits;
  const std::optional<u64> by = value_of(operands[1]);
  const auto span = [](u32 first, u32 end) { return low_bits(end) & ~low_bits(first); };
  switch (node.op) {
    case Op::kConstant:
      return node.immediate;
    case Op::kLane:
    case Op::kPieceLane:
      return lanes - 1;
    case Op::kAnd:
      return a & b;
    case Op::kOr:
    case Op::kXor:
      return a | b;
    case Op::kAdd:
      return (a & b) == 0 ? a | b : span(std::countr_zero(a | b), std::bit_width(a | b) + 1);
    case Op::kMul:
      return span(std::countr_zero(a) + std::countr_zero(b), std::bit_width(a) + std::bit_width(b));
    case Op::kShl:
      return by ? a << *by % 64 : ~u64{0};
    case Op::kLshr:
      return by ? a >> *by % 64 : low_bits(std::bit_width(a));
    case Op::kSelect:
    case Op::kUnless:
      return b | nodes_[operands[2]].possible_bits;
    case Op::kUmin:
      return low_bits(std::bit_width(std::min(a, b)));
    case Op::kJoin:
      return a | b << 32;
    case Op::kTrunc:
    case Op::kZext:
    case Op::kStored:
    case Op::kSeldom:
    case Op::kLaneOf:
      return a;
    default:
      return ~u64{0};
  }
}

Id Graph::table(const LaneTable& values) {
  const u32 step = values[1] - values[0];
  bool is_line = true;
  for (u32 i = 0; i < lanes; ++i) is_line &= values[i] == values[0] + i * step;
  if (is_line) return with(Op::kAdd, with(Op::kMul, lane(), step), values[0]);

  const size_t index = std::ranges::find(tables, values) - tables.begin();
  if (index == tables.size()) tables.push_back(values);
  return plain(Op::kTable, Ty::kI32, {}, i64(index));
}

bool Graph::is_repeated(Id id) const {
  const Node& node = nodes_[id];
  if (node.level == Level::kUniform) return node.op == Op::kConstant || node.op == Op::kField || node.op == Op::kZext;
  return node.cost != kUnrepeatable || node.is_view;
}

// A change of sign, of width, or to the high dword.
bool Graph::is_view(Op op, const std::array<Id, 3>& operands) const {
  const Node& from = nodes_[operands[0]];
  const std::optional<u64> bits = value_of(operands[1]);
  const u64 sign = low_bits(width_of(from.type)) ^ low_bits(width_of(from.type)) >> 1;
  constexpr u32 kLongestChain = 4;
  u32 chain = 0;
  for (Id id = operands[0]; nodes_[id].is_view; id = operand(id, 0)) ++chain;
  if (chain == kLongestChain) return false;
  return op == Op::kFence || (op >= Op::kTrunc && op <= Op::kSext) || (op == Op::kXor && bits == sign) ||
         (op == Op::kAnd && bits == sign - 1) || (op == Op::kLshr && bits == 32);
}

Id Graph::stored(Id value) {
  return !is_uniform(value) && !is_repeated(value) ? value : plain(Op::kStored, nodes_[value].type, {value});
}

Graph::Parts Graph::parts_of(Id id) const {
  Parts parts;
  if (!is_uniform(id)) {
    const bool has_uniform = is(id, Op::kAdd) && is_uniform(operand(id, 1));
    parts.varying = has_uniform ? operand(id, 0) : id;
    if (!has_uniform) return parts;
    id = operand(id, 1);
  }
  if (is(id, Op::kAdd) && is(operand(id, 1), Op::kConstant)) {
    parts.uniform = operand(id, 0);
    id = operand(id, 1);
  }
  if (is(id, Op::kConstant)) {
    parts.constant = nodes_[id].immediate;
  } else {
    parts.uniform = id;
  }
  return parts;
}

Id Graph::sum_of(Ty type, const Parts& parts) {
  const Id zero = constant(type, 0);
  Id sum = constant(type, parts.constant);
  for (const Id part : {parts.uniform, parts.varying})
    if (part != kNoNode) sum = sum == zero ? part : plain(Op::kAdd, type, {part, sum});
  return sum;
}

bool Graph::implies(Id a, Id b) const {
  // Masks can share their parts in so many ways that the search needs an end.
  u32 tries = 64;
  const auto search = [&](const auto& again, Id part) -> bool {
    // From such a path a varying phi takes whatever its buffer held.
    if (part == kUndefined) return false;
    if (part == b || value_of(part) == 0) return true;
    if (tries == 0) return false;
    --tries;
    // Not round a loop, which may change `b`.
    if (is(part, Op::kPhi) && nodes_[part].operand_count != 0 &&
        blocks[nodes_[part].block].entries.back().from < nodes_[part].block)
      return std::ranges::all_of(operands(part), [&](Id input) { return again(again, input); });
    if (!is_bitwise(nodes_[part].op)) return false;
    return is(part, Op::kAnd) ? again(again, operand(part, 0)) || again(again, operand(part, 1))
                              : again(again, operand(part, 0)) && again(again, operand(part, 1));
  };
  return (is(b, Op::kConstant) && (nodes_[a].possible_bits & ~nodes_[b].possible_bits) == 0) || search(search, a);
}

u32 Graph::add_block(std::vector<Edge> entries, u32 loop_depth) {
  u32 dominator = entries.at(0).from;
  current = blocks.size();
  for (const Edge& entry : entries) {
    dominator = common_dominator(dominator, entry.from);
    blocks[entry.from].exits[entry.exit].to = current;
  }
  blocks.push_back({dominator, blocks[dominator].depth + 1, loop_depth, std::move(entries)});
  return current;
}

u32 Graph::common_dominator(u32 a, u32 b) const {
  while (a != b) {
    u32& deeper = blocks[a].depth > blocks[b].depth ? a : b;
    deeper = blocks[deeper].dominator;
  }
  return a;
}

}  // namespace wavetank::jit
