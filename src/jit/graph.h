// A kernel as a graph of values in SSA form.
//
// A value is *uniform* (one for the wave, and so a host scalar) or *varying* (one for each lane). Which of the two
// depends only on its operands, not on the kind of register that the kernel kept it in. Most nodes are pure: equal ones
// are one node, and they belong to no block until schedule.h puts them in one. The rest are *pinned* to their block,
// and take effect in the order of their numbers.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/bits.h"
#include "jit/op.h"

namespace wavetank::jit {

using Id = u32;
constexpr Id kNoNode = 0;
// A register that was never written. It reads as zero, and gives way to any other value where two meet.
constexpr Id kUndefined = 1;

enum class Level : u8 {
  kUniform,
  kPiece,  // A scalar that depends on kPieceLane. It is computed again for each piece of a wave: see slopes.h.
  kVarying,
};

// The operations that are not arithmetic. Pure:
//   kField          what the wave holds at the immediate offset, which never changes
//   kLane           the lane's number
//   kTable          a constant for each lane, from the table that the immediate numbers
//   kLaneBit        (mask) this lane's bit
//   kPieceLane      the first lane of a piece
//   kStored         (value) the same value, for nodes that need all its lanes in memory
//   kPrevious       (stored) that of the lane before
//   kPermute        (stored) that of the lane which a table names
//   kBallot         (flag) the mask of all lanes' flags
//   kLaneOf         (stored, lane) one lane's value
//   kPieces         (address, guard, breaks) a table of the first address of each piece
//   kSeldom         (uniform) the same value; what is computed from it is computed only where it is needed
//   kUnless         (flag, usual, seldom) the usual value, unless the flag is clear
//   kPack           (values) each lane's values side by side, as a store wants them
// Pinned. A missing pointer stands for the wave:
//   kRead, kWrite             (pointer, [value]) a scalar at the immediate offset
//   kReadLanes, kWriteLanes   (pointers or pointer, [value]) a value for each lane, laid out by `stride` and `run_step`
//   kLoad, kStore             see TransferOperand; the immediate numbers a Transfer
//   kResult                   (load) its pointer with the immediate's number
//   kWindow                   (LDS address) a pointer to what LDS holds around it; the immediate numbers a Window
//   kInterpret                runs the steps from the immediate on
struct Node {
  Op op = Op::kConstant;
  Ty type = Ty::kNone;
  Level level = Level::kUniform;
  bool is_pinned = false;
  bool from_ids = true;  // It depends on no varying data.
  u8 cost = 0;           // Of computing it again from uniform values alone, up to 255.
  bool is_view = false;  // A single cheap step from its first operand, which is kept in its place.
  u8 depth = 0;          // Of its varying operands, if it comes from IDs.
  u8 skip = 0;           // For kReadLanes: how far the immediate lies into a lane's `stride` bytes. Or kUntorn.
  u32 first_operand = 0, operand_count = 0;
  u32 block = 0;  // Where it was first asked for.
  i64 immediate = 0;
  i32 stride = 0, run_step = 0;  // Bytes from one lane to the next, and from one run of lanes to the next.
  u64 possible_bits = 0;
};

// As a `run_step`: each run goes on where the last ended.
constexpr i32 kContiguous = -1;

enum TransferOperand : u8 {
  kActiveLanes,
  kCommonOffset,  // Is added to all addresses.
  kAddresses,     // kPieces, or a stored value. None if the offset is all.
  kStoredData,
  kGuard,  // Whether the direct way may be tried. None if there is no such way.
  kFirstRunAddress,
};

struct Edge {
  u32 from = 0, exit = 0;

  bool operator==(const Edge&) const = default;
};

struct Exit {
  u32 to = 0;
  u32 cost = 0;       // Of the loop that it closes.
  u32 step = 0;       // What the wave goes on with, if it leaves the compiled code here.
  Id exec = kNoNode;  // For reports on a wave whose turn ends here.
};

struct GraphBlock {
  enum class End : u8 {
    kJump,
    kBranch,  // By the first exit if the condition holds.
    kPause,   // The wave leaves, and later comes back by the exit.
    kLeave,
  };

  u32 dominator = 0, depth = 0, loop_depth = 0;
  std::vector<Edge> entries;  // In the order of the operands of its phis.
  End end = End::kLeave;
  Id condition = kNoNode;
  std::array<Exit, 2> exits;

  std::span<const Exit> successors() const {
    return {exits.data(), end == End::kBranch ? 2u : end == End::kLeave ? 0u : 1u};
  }
};

using LaneTable = std::array<u32, 64>;

class Graph {
 public:
  explicit Graph(u32 lane_count);

  const Node& operator[](Id id) const { return nodes_[id]; }
  Node& edit(Id id) { return nodes_[id]; }
  size_t size() const { return nodes_.size(); }
  // It lasts until the next node is made.
  std::span<const Id> operands(Id id) const {
    return {operands_.data() + nodes_[id].first_operand, nodes_[id].operand_count};
  }
  Id operand(Id id, size_t index) const { return index < nodes_[id].operand_count ? operands(id)[index] : kNoNode; }
  bool is(Id id, Op op) const { return id != kNoNode && nodes_[id].op == op; }
  bool is_uniform(Id id) const { return nodes_[id].level == Level::kUniform; }
  std::optional<u64> value_of(Id id) const {
    return is(id, Op::kConstant) ? std::optional<u64>(nodes_[id].immediate) : std::nullopt;
  }
  // Whether it is computed again wherever it is needed.
  bool is_repeated(Id id) const;
  Ty mask_type() const { return lanes == 64 ? Ty::kI64 : Ty::kI32; }

  // Pure nodes, as simple as folding.cpp can make them.
  Id make(Op op, Ty type, Id a, Id b = kNoNode, Id c = kNoNode, i64 immediate = 0);
  Id constant(Ty type, u64 bits) { return plain(Op::kConstant, type, {}, i64(bits & low_bits(width_of(type)))); }
  Id binary(Op op, Id a, Id b) { return make(op, compares_integers(op) ? Ty::kFlag : nodes_[a].type, a, b); }
  Id with(Op op, Id a, u64 bits) { return binary(op, a, constant(nodes_[a].type, bits)); }
  Id inverted(Id a) { return with(Op::kXor, a, ~u64{0}); }
  Id select(Id flag, Id if_set, Id if_clear) { return make(Op::kSelect, nodes_[if_set].type, flag, if_set, if_clear); }
  // Cuts, or extends with zeros.
  Id resized(Id a, Ty type) {
    return make(width_of(type) < width_of(nodes_[a].type) ? Op::kTrunc : Op::kZext, type, a);
  }
  Id field(Ty type, size_t offset) { return plain(Op::kField, type, {}, i64(offset)); }
  Id lane() { return plain(Op::kLane, Ty::kI32, {}); }
  Id table(const LaneTable& values);
  Id stored(Id value);
  // With no folding.
  Id plain(Op op, Ty type, std::array<Id, 3> operands, i64 immediate = 0);

  Id pinned(Op op, Ty type, Level level, std::span<const Id> operands, i64 immediate = 0);
  void set_operands(Id phi, std::span<const Id> operands);

  // A sum is kept in this form, so that what all lanes share comes out of it.
  struct Parts {
    Id varying = kNoNode, uniform = kNoNode;
    u64 constant = 0;
  };
  Parts parts_of(Id id) const;
  Id sum_of(Ty type, const Parts& parts);

  // Whether `b` has all the bits that `a` has, as far as their expressions show.
  bool implies(Id a, Id b) const;

  // The one register that some generations hold all three IDs in.
  Id packed_ids(const std::array<Id, 3>& ids);

  // Returns the block, which becomes the current one.
  u32 add_block(std::vector<Edge> entries, u32 loop_depth);
  u32 common_dominator(u32 a, u32 b) const;
  bool dominates(u32 a, u32 b) const { return common_dominator(a, b) == a; }

  const u32 lanes;
  std::vector<GraphBlock> blocks;
  u32 current = 0;
  Id piece_lane = kNoNode;
  bool flushes_denormals = false;     // LLVM then must not see any operand's value, since it folds without flushing.
  bool scratch_is_addressed = false;  // Global accesses may reach it.
  std::vector<LaneTable> tables;

 private:
  struct Key {
    std::array<u32, 5> words;
    i64 immediate;

    bool operator==(const Key&) const = default;
    size_t operator()(const Key& key) const;
  };

  bool is_view(Op op, const std::array<Id, 3>& operands) const;
  Id append(Node node, std::span<const Id> operands);
  u64 possible_bits_of(const Node& node, const std::array<Id, 3>& operands) const;

  // These are in folding.cpp. They return kNoNode if no rule applies.
  Id evaluate(Op op, Ty type, Id a, Id b);
  Id fold_sum(Op op, Ty type, Id a, Id b);
  Id fold_product(Op op, Ty type, Id a, Id b);
  Id fold_and(Ty type, Id a, Id b);
  Id fold_or(Ty type, Id a, Id b);
  Id fold_xor(Ty type, Id a, Id b);
  Id fold_right_shift(Op op, Ty type, Id a, Id b);
  Id fold_comparison(Op op, Id a, Id b);
  Id fold_select(Ty type, Id flag, Id a, Id b);
  Id fold_cast(Op op, Ty type, Id a);
  Id id_field(Id packed, u32 shift, u64 mask);
  bool is_disjoint_sum(Id id) const;

  std::vector<Node> nodes_;
  std::vector<Id> operands_;
  std::unordered_map<Key, Id, Key> pure_;
  Id packed_ = kNoNode;
  std::array<Id, 3> ids_{};
};

}  // namespace wavetank::jit
