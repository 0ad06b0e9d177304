// The loads and stores that compiled code does not do by itself: those in several pieces, under a partial EXEC, or at
// the edge of an allocation. Whatever is not plainly within one allocation goes on to the interpreter.
#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "exec/extent_cache.h"
#include "exec/lane_access.h"
#include "jit/compiled_kernel.h"
#include "jit/piece_copy.h"

WAVETANK_BEGIN_HELPERS
namespace wavetank::jit {
namespace {

constexpr u32 kMostBytes = 16;

struct Request {
  Wave& wave;
  const Transfer& transfer;
  const u64* addresses;
  u64 offset;
  u64 active;  // A store loses its lanes as they are done, since another thread could see them done twice.

  u64 first_address(u32 lane) const { return (addresses != nullptr ? addresses[lane] : 0) + offset; }
  u64 given_starts() const { return addresses == nullptr ? 1 : transfer.slope ? addresses[kMaxLanes] : wave.all_lanes; }
  u64 wrapped(u64 address) const { return transfer.in_lds() ? u32(address) : address; }

  u64 address_of(u32 lane) const {
    const u32 start = std::bit_width(given_starts() & low_bits(lane + 1)) - 1;
    return wrapped(first_address(start) + u64(transfer.slope.value_or(0)) * (lane - start));
  }
};

template <u32 kBytes, Access kAccess>
class Mover {
 public:
  Mover(Request& request, u8* image) : request_(request), image_(image) {}

  // Returns where the data is. Null if the interpreter must do the request.
  const u8* run() {
    const i64 slope = request_.transfer.slope.value_or(kBytes);
    const u64 starts = request_.transfer.slope ? request_.given_starts() : find_starts();
    if (std::popcount(starts) > kMostPieces && request_.given_starts() == request_.wave.all_lanes) return move_lanes();

    for (u64 rest = starts; rest != 0; rest &= rest - 1) {
      const u32 start = std::countr_zero(rest), end = std::countr_zero(rest & (rest - 1));
      const u64 lanes = request_.active & low_bits(end) & ~low_bits(start);
      if (lanes == 0) continue;
      const u32 first = std::countr_zero(lanes), count = std::bit_width(lanes) - first;
      const u64 address = request_.wrapped(request_.first_address(start) + u64(slope) * (first - start));
      const u64 reach = std::abs(slope) * (count - 1);
      if (!find_window(slope < 0 ? address - reach : address, reach + kBytes)) return give_up_at(first);
      u8* const memory = pointer_to(address);
      if (kAccess == Access::kRead && slope == kBytes && count == request_.wave.lanes && !request_.transfer.needs_copy)
        return memory;
      move_piece(memory, slope, lanes);
    }
    return image_;
  }

 private:
  static constexpr int kMostPieces = 16;

  u8* pointer_to(u64 address) const { return reinterpret_cast<u8*>(base_ + address); }

  const u8* give_up_at(u32 lane) {
    if (kAccess == Access::kWrite) request_.active &= ~low_bits(lane);
    return nullptr;
  }

  u64 find_starts() const {
    using Addresses [[gnu::aligned(8)]] = u64 __attribute__((ext_vector_type(8)));
    using Flags = bool __attribute__((ext_vector_type(8)));
    const u64* const addresses = request_.addresses;
    const u32 lanes = request_.wave.lanes;
    if (addresses[1] - addresses[0] != kBytes && addresses[lanes - 1] - addresses[lanes - 2] != kBytes)
      return request_.wave.all_lanes;
    u64 starts = 1;
    // What lies before the table is in the frame too.
    for (u32 lane = 0; lane < lanes; lane += 8) {
      const Addresses steps = *reinterpret_cast<const Addresses*>(addresses + lane) -
                              *reinterpret_cast<const Addresses*>(addresses + lane - 1);
      starts |= u64{__builtin_bit_cast(u8, __builtin_convertvector(steps != kBytes, Flags))} << lane;
    }
    return starts;
  }

  bool find_window(u64 address, u64 bytes) {
    if (window_.holds(address, bytes)) return true;
    Wave& wave = request_.wave;
    if (request_.transfer.in_lds()) {
      window_ = {0, wave.lds_bytes};
      base_ = reinterpret_cast<u64>(wave.lds);
    } else if (address >> 32 < kSharedAperture) {
      const Extent* extent = wave.extents->find(&request_.transfer.step, address, kBytes, kAccess);
      window_ = extent != nullptr ? *extent : Extent{};
      base_ = reinterpret_cast<u64>(host_pointer(address)) - address;
    }
    return window_.holds(address, bytes);
  }

  void move_piece(u8* memory, i64 slope, u64 lanes) {
    const u32 first = std::countr_zero(lanes), count = std::bit_width(lanes) - first;
    u8* const data = image_ + first * kBytes;
    if (slope == kBytes && (kAccess == Access::kRead || lanes >> first == low_bits(count)))
      return copy_piece<kBytes, kAccess>(data, memory, count * kBytes);
    if (slope == 0 && kAccess == Access::kWrite)
      return copy_bytes<kBytes, kAccess>(data + (count - 1) * kBytes, memory);
    if (slope == 0) {
      std::array<u8, kBytes> value;
      copy_bytes<kBytes, Access::kRead>(value.data(), memory);
      for (u32 lane = 0; lane < count; ++lane) std::memcpy(data + lane * kBytes, &value, kBytes);
      return;
    }
    for (const u32 lane : LanesOf(lanes >> first))
      copy_bytes<kBytes, kAccess>(data + lane * kBytes, memory + lane * slope);
  }

  const u8* move_lanes() {
    const u64 offset = request_.offset, kept = request_.wrapped(~u64{0});
    const u64* const addresses = request_.addresses;
    u8* const image = image_;
    for (u64 rest = request_.active; rest != 0;) {
      const u32 first = std::countr_zero(rest);
      if (!find_window((addresses[first] + offset) & kept, kBytes)) return give_up_at(first);
      const u64 begin = window_.begin, last = window_.end - kBytes - begin;
      u8* const memory = pointer_to(begin);
      for (; rest != 0; rest &= rest - 1) {
        const u64 lane = std::countr_zero(rest), at = ((addresses[lane] + offset) & kept) - begin;
        if (at > last) break;
        copy_bytes<kBytes, kAccess>(image + lane * kBytes, memory + at);
      }
    }
    return image;
  }

  Request& request_;
  u8* const image_;
  Extent window_;
  u64 base_ = 0;  // Where address zero would be.
};

template <Access kAccess>
const u8* move_quickly(Request& request, u8* image) {
  // A longer reach could wrap around.
  constexpr i64 kSteepest = 1 << 26;
  if (const i64 slope = request.transfer.slope.value_or(0); slope > kSteepest || slope < -kSteepest) return nullptr;
  switch (request.transfer.step.bytes) {
    case 1:
      return Mover<1, kAccess>(request, image).run();
    case 2:
      return Mover<2, kAccess>(request, image).run();
    case 4:
      return Mover<4, kAccess>(request, image).run();
    case 8:
      return Mover<8, kAccess>(request, image).run();
    case 12:
      return Mover<12, kAccess>(request, image).run();
    default:
      return Mover<kMostBytes, kAccess>(request, image).run();
  }
}

[[gnu::noinline]] void interpret(const Request& request, u8* image) {
  Wave& wave = request.wave;
  const Step& step = request.transfer.step;
  const auto each_dword = [&](auto copy) {
    for (const u32 lane : LanesOf(request.active))
      for (u32 at = 0; at < step.bytes; at += 4)
        copy(&wave.row(step.dst + at / 4 * kRowBytes)[lane], image + lane * step.bytes + at,
             std::min<u32>(step.bytes, 4));
  };
  for (const u32 lane : LanesOf(request.active)) {
    const u64 address = request.address_of(lane) - step.control;
    wave.row(step.src[0])[lane] = address;
    wave.row(step.src[1])[lane] = address >> 32;
  }
  if (request.transfer.access == Access::kWrite)
    each_dword([](u32* row, u8* data, u32 bytes) { std::memcpy(row, data, bytes); });
  wave.set_scalar(kExec, request.active);
  const std::array<Step, 2> steps = {step, CompiledKernel::returning_step()};
  CompiledKernel::of(wave).run_steps(wave, steps.data());
  if (request.transfer.access == Access::kRead)
    each_dword([](u32* row, u8* data, u32 bytes) { std::memcpy(data, row, bytes); });
}

const u8* move(Request& request, u8* image) {
  const u8* const data = request.transfer.access == Access::kRead ? move_quickly<Access::kRead>(request, image)
                                                                  : move_quickly<Access::kWrite>(request, image);
  if (data == nullptr) interpret(request, image);
  return data != nullptr ? data : image;
}

[[gnu::noinline]] const u8* load_and_lay_out(Request& request, u32 run, u8* image) {
  const Transfer& transfer = request.transfer;
  std::array<u8, kMaxLanes * kMostBytes> plain;
  const u8* const data = move(request, plain.data());
  const u32 bytes = transfer.step.bytes;
  for (const u32 lane : LanesOf(request.active)) {
    u8* to = image + lane / run * transfer.run_step + lane % run * transfer.lane_step;
    for (u32 at = 0; at < bytes; at += transfer.element_bytes, to += transfer.element_step)
      std::memcpy(to, data + lane * bytes + at, std::min(transfer.element_bytes, bytes - at));
  }
  return image;
}

// Opens the direct way to the allocation that an address is in.
void refresh_slot(Wave& wave, const Transfer& transfer, u64 address) {
  RangeSlot& slot =
      *reinterpret_cast<RangeSlot*>(reinterpret_cast<u8*>(&wave) + CompiledKernel::of(wave).slot_offset(transfer));
  if (address - slot.begin < slot.room || address >= kAliasBit) return;
  const Extent* extent = wave.extents->find(&transfer.step, address, 1, transfer.access);
  if (extent != nullptr && extent->end - extent->begin >= transfer.span)
    slot = {extent->begin, extent->end - extent->begin - transfer.span + 1};
}

}  // namespace
}  // namespace wavetank::jit

WAVETANK_END_HELPERS

namespace wavetank::jit {

u64 run_transfer(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image) noexcept {
  const u64 result = CompiledKernel::catching_faults([&] {
    const CompiledKernel& kernel = CompiledKernel::of(wave);
    const Transfer& transfer = kernel.transfers[u32(number)];
    Request request{wave, transfer, addresses, offset, active};
    if (transfer.is_scalar) {
      refresh_slot(wave, transfer, offset);
      return reinterpret_cast<u64>(locate_global(wave, &transfer.step, offset, transfer.span, Access::kRead));
    }
    if (transfer.slot && active != 0) refresh_slot(wave, transfer, request.address_of(std::countr_zero(active)));
    const bool is_plain = transfer.access == Access::kWrite || transfer.has_plain_image(kernel.run);
    return reinterpret_cast<u64>(is_plain ? move(request, image) : load_and_lay_out(request, kernel.run, image));
  });
  // For the fault's report.
  if (result == 0) wave.set_scalar(kExec, active);
  return result;
}

u64 finish_store(Wave& wave, u64 number, const u64* addresses, u64 offset, u64 active, u8* image,
                 u32 first_lane) noexcept {
  const u64 result = run_transfer(wave, number, addresses, offset, active & ~low_bits(first_lane), image);
  if (result == 0) wave.set_scalar(kExec, active);
  return result;
}

}  // namespace wavetank::jit
