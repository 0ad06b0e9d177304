#include "check/race/clock.h"

#include <array>
#include <bit>

namespace wavetank::race {

// The keys under a branch agree in all bits above `bit`, which chooses the side. A leaf has no such bit.
struct Clock::Node {
  u64 key = 0;
  u64 bit = 0;
  u32 count = 0;
  std::array<Tree, 2> sides;

  size_t side_of(u64 other_key) const { return (other_key & bit) != 0 ? 1 : 0; }
};

u32 Clock::at(u64 key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->bit != 0) node = node->sides[node->side_of(key)].get();
  return node != nullptr && node->key == key ? node->count : 0;
}

void Clock::raise(u64 key, u32 count) {
  if (count > at(key)) root_ = merged(root_, std::make_shared<Node>(Node{.key = key, .count = count}));
}

// Where the two are equal it keeps theirs, which makes the next join with them quick.
Clock::Tree Clock::merged(const Tree& ours, const Tree& theirs) {
  if (ours == nullptr || ours == theirs) return theirs;
  const Tree& upper = ours->bit > theirs->bit ? ours : theirs;
  Node node{.key = upper->key, .bit = upper->bit};
  if (const u64 parting = std::bit_floor(ours->key ^ theirs->key); parting > upper->bit) {
    node.bit = parting;
    node.sides[node.side_of(ours->key)] = ours;
    node.sides[node.side_of(theirs->key)] = theirs;
    return std::make_shared<Node>(std::move(node));
  }
  if (upper->bit == 0) return ours->count > theirs->count ? ours : theirs;

  for (size_t side = 0; side < node.sides.size(); ++side) {
    const auto part_of = [&](const Tree& tree) {
      return tree->bit == node.bit ? &tree->sides[side] : node.side_of(tree->key) == side ? &tree : nullptr;
    };
    const Tree *our_part = part_of(ours), *their_part = part_of(theirs);
    node.sides[side] = our_part == nullptr     ? *their_part
                       : their_part == nullptr ? *our_part
                                               : merged(*our_part, *their_part);
  }
  if (node.sides == theirs->sides) return theirs;
  if (node.sides == ours->sides) return ours;
  return std::make_shared<Node>(std::move(node));
}

}  // namespace wavetank::race
