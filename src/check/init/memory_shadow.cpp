#include "check/init/memory_shadow.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <mutex>

#include "base/bits.h"

namespace wavetank {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

// The pattern makes the host commit memory that the program might never have touched.
constexpr u64 kMostWatchedBytes = u64{256} << 20;

}  // namespace

void LdsShadow::reset(u32 bytes) {
  words_.assign(divide_up(bytes, 8), ~u64{0});
  known_end_ = 0;
}

u64 LdsShadow::advance() {
  u64 word = known_end_ / 8;
  while (word < words_.size() && words_[word] == 0) ++word;
  return known_end_ = word * 8 + (word < words_.size() ? std::countr_zero(words_[word]) / 8 : 0);
}

bool LdsShadow::is_known(u64 address, u64 size) const {
  const u8* const bytes = reinterpret_cast<const u8*>(words_.data()) + address;
  u8 unknown = 0;
  for (u64 i = 0; i < size; ++i) unknown |= bytes[i];
  return unknown == 0;
}

void LdsShadow::know(u64 address, u64 size) { std::memset(reinterpret_cast<u8*>(words_.data()) + address, 0, size); }

u32 LdsShadow::get(u64 address, u32 size) const {
  u32 bits = 0;
  std::memcpy(&bits, reinterpret_cast<const u8*>(words_.data()) + address, size);
  return bits;
}

void LdsShadow::set(u64 address, u32 size, u32 bits) {
  std::memcpy(reinterpret_cast<u8*>(words_.data()) + address, &bits, size);
  if (bits != 0) known_end_ = std::min(known_end_, address);
}

AllocationShadow::AllocationShadow(Extent of_bytes)
    : bytes(of_bytes), written_(divide_up(bytes.end - bytes.begin, 64)) {
  const u64 size = bytes.end - bytes.begin;
  std::memset(host_pointer(bytes.begin), kPattern, size);
  if (size % 64 != 0) written_.back() = ~low_bits(size % 64);
}

// Calls `visit(word, bits)`.
template <typename Visit>
void AllocationShadow::for_words(u64 address, u64 size, Visit visit) {
  for (u64 at = address - bytes.begin, end = at + size; at < end; at = (at | 63) + 1)
    visit(written_[at / 64], low_bits(end - at) << at % 64);
}

u64 AllocationShadow::advance() {
  const u64 before = known_bytes_.load(kRelaxed);
  u64 word = before / 64;
  while (word < written_.size() && written_[word].load(kRelaxed) == ~u64{0}) ++word;
  if (word * 64 > before) known_bytes_.store(word * 64, kRelaxed);
  return word * 64;
}

bool AllocationShadow::is_known(u64 address, u64 size) {
  u64 missing = 0;
  for_words(address, size, [&](const std::atomic<u64>& word, u64 bits) { missing |= bits & ~word.load(kRelaxed); });
  return missing == 0;
}

void AllocationShadow::know(u64 address, u64 size) {
  for_words(address, size, [](std::atomic<u64>& word, u64 bits) {
    if (bits == ~u64{0}) return word.store(bits, kRelaxed);
    if ((bits & ~word.load(kRelaxed)) != 0) word.fetch_or(bits, kRelaxed);
  });
}

// One byte of the host's could equal the pattern by chance, so all that the shadow has as unwritten nearby must.
bool AllocationShadow::is_unwritten(u64 address) {
  constexpr u64 kNearby = 8;
  const u64 offset = address - bytes.begin, first = round_down(offset, kNearby);
  std::atomic<u64>& word = written_[offset / 64];
  const u64 unwritten = ~word.load(kRelaxed) >> first % 64;
  if ((unwritten >> offset % kNearby & 1) == 0) return false;
  for (u64 i = 0; i < kNearby; ++i) {
    if ((unwritten >> i & 1) == 0 || *host_pointer(bytes.begin + first + i) == kPattern) continue;
    word.fetch_or(low_bits(kNearby) << first % 64, kRelaxed);
    return false;
  }
  return true;
}

u32 AllocationShadow::get(u64 address, u32 size) {
  u32 bits = 0;
  for (u32 i = 0; i < size; ++i)
    if (is_unwritten(address + i)) bits |= 0xffu << 8 * i;
  return bits;
}

void AllocationShadow::set(u64 address, u32 size, u32 bits) {
  for (u32 i = 0; i < size; ++i) {
    if (u8(bits >> 8 * i) != 0xff) {
      know(address + i, 1);
      continue;
    }
    const u64 offset = address + i - bytes.begin;
    written_[offset / 64].fetch_and(~(u64{1} << offset % 64), kRelaxed);
    if (offset < known_bytes_.load(kRelaxed)) known_bytes_.store(round_down(offset, 64), kRelaxed);
  }
}

void AllocationShadows::add(const Region& region) {
  const Extent bytes{region.begin, region.begin + std::min(region.size, kMostWatchedBytes)};
  auto shadow = std::make_shared<AllocationShadow>(bytes);
  const std::unique_lock lock(mutex_);
  by_end_[bytes.end] = std::move(shadow);
  ++generation_;
}

void AllocationShadows::remove(const Region& region) {
  const std::unique_lock lock(mutex_);
  by_end_.erase(region.begin + std::min(region.size, kMostWatchedBytes));
  ++generation_;
}

AllocationShadows::Found AllocationShadows::find(u64 address) const {
  const std::shared_lock lock(mutex_);
  const auto next = by_end_.upper_bound(address);
  const u64 next_begin = next == by_end_.end() ? ~u64{0} : next->second->bytes.begin;
  if (next_begin <= address) return {next->second->bytes, next->second, generation_};
  return {{next == by_end_.begin() ? 0 : std::prev(next)->first, next_begin}, nullptr, generation_};
}

void AllocationShadows::write(u64 to, std::optional<u64> from, u64 size) const {
  const std::shared_ptr<AllocationShadow> target = find(to).shadow, source = from ? find(*from).shadow : nullptr;
  if (!target) return;
  size = std::min(size, target->bytes.end - to);
  target->know(to, size);
  if (!source) return;
  size = std::min(size, source->bytes.end - *from);
  if (source->is_known(*from, size)) return;
  for (u64 i = 0; i < size; ++i)
    if (const u32 bits = source->get(*from + i, 1); bits != 0) target->set(to + i, 1, bits);
}

}  // namespace wavetank
