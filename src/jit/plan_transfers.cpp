// The part of the Planner that writes loads and stores. memory_steps.cpp describes their ways.
#include <numeric>
#include <utility>

#include "jit/planner.h"

namespace wavetank::jit {

// It lasts to the end of the block.
u32 Planner::take_image(u32 bytes) {
  const u32 offset = images_ + std::exchange(image_bytes_, image_bytes_ + round_up(bytes, 64));
  most_image_bytes_ = std::max(most_image_bytes_, image_bytes_);
  return offset;
}

// Where a piece's guard fails, its first lane becomes a piece by itself.
void Planner::plan_pieces(Id id, u32 table) {
  schedule_.for_each_input(id, [&](Id input) {
    if (!schedule_.has_buffer[input]) value_of(input);
  });
  const Value starts = out_.variable(Ty::kI64), rest = out_.variable(Ty::kI64);
  const Value breaks = value_of(graph_.operand(id, 2));
  out_.set(starts, breaks);
  out_.set(rest, breaks);
  const u32 again = out_.new_label(), done = out_.new_label();
  out_.jump(again);
  out_.label(again);

  const Scope scope(*this);
  Value left = out_.get(rest);
  const Value lane = out_.arithmetic(Op::kTrailingZeros, Ty::kI64, {left});
  in_block_[learnt_.emplace_back(graph_.piece_lane)] = out_.resized(lane, Ty::kI32);
  out_.put(value_of(graph_.operand(id, 0)), 1, kNoValue, table, out_.with(Op::kMul, lane, 8));
  left = out_.binary(Op::kAnd, left, out_.with(Op::kSub, left, 1));
  if (const Id guard = graph_.operand(id, 1); graph_.value_of(guard) != 1) {
    const u32 fails = out_.new_label(), goes_on = out_.new_label();
    out_.set(rest, left);
    out_.branch(value_of(guard), goes_on, fails, kNearlyAlwaysTaken);
    out_.label(fails);
    const Value next =
        out_.with(Op::kAnd, out_.binary(Op::kShl, out_.constant(Ty::kI64, 2), lane), low_bits(graph_.lanes));
    out_.set(starts, out_.binary(Op::kOr, out_.get(starts), next));
    out_.set(rest, out_.binary(Op::kOr, left, next));
    out_.jump(goes_on);
    out_.label(goes_on);
    left = out_.get(rest);
  }
  out_.set(rest, left);
  out_.branch(out_.with(Op::kEq, left, 0), done, again, kEitherWay);
  out_.label(done);
  out_.put(out_.get(starts), 1, kNoValue, table + kMaxLanes * 8);
}

Value Planner::call_transfer(Id id, Value image) {
  const Id addresses = graph_.operand(id, kAddresses);
  Value table = out_.constant(Ty::kI64, 0);
  if (addresses != kNoNode) {
    if (!schedule_.has_buffer[addresses]) plan_pieces(addresses, spare_table_);
    table = out_.wave_address(schedule_.has_buffer[addresses] ? storage_.buffer(addresses).offset : spare_table_);
  }
  const Transfer& transfer = compiled_.transfers[graph_[id].immediate];
  const u64 slot = transfer.helper != 0 ? compiled_.slot_offset(transfer) : 0;
  const Value result =
      call(offsetof(Helpers, transfer) + transfer.helper * sizeof(TransferHelper),
           {out_.constant(Ty::kI64, graph_[id].immediate | slot << kSlotOffsetShift), table,
            value_of(graph_.operand(id, kCommonOffset)), value_of(graph_.operand(id, kActiveLanes)), image});
  fault_if_zero(result);
  return result;
}

void Planner::require_direct_way(Id id, u32 otherwise) {
  const Transfer& transfer = compiled_.transfers[graph_[id].immediate];
  const std::span<const Id> addresses = graph_.operands(id).subspan(kFirstRunAddress);
  const Value guard = value_of(graph_.operand(id, kGuard));
  for (const Id address : addresses) value_of(address);
  out_.require(guard, otherwise);
  if (!transfer.slot) return;
  const u32 slot = compiled_.slot_offset(transfer);
  const Value begin = out_.fetch(Ty::kI64, 1, kNoValue, slot + offsetof(RangeSlot, begin));
  const Value room = out_.fetch(Ty::kI64, 1, kNoValue, slot + offsetof(RangeSlot, room));
  const std::set distinct(addresses.begin(), addresses.end());
  for (const Id address : distinct)
    out_.require(out_.binary(Op::kUlt, out_.binary(Op::kSub, value_of(address), begin), room), otherwise);

  // Later waves are likely to go on where these runs end, and the host's own prefetching falls behind. A load's own
  // loop is more likely to come back to what it has used.
  if (transfer.slope.value_or(0) == 0 || graph_.blocks[graph_[id].block].loop_depth != 0) return;
  constexpr u32 kLineBytes = 64;
  const u32 run_bytes = *transfer.slope * compiled_.run;
  const u32 ahead = compiled_.run == graph_.lanes ? std::max<u32>(1024, run_bytes) : 2 * run_bytes;
  for (const Id address : distinct)
    for (u32 at = 0; at < run_bytes && ahead > 0; at += kLineBytes)
      out_.add({.op = Op::kPrefetch, .operands = {value_of(address)}, .immediate = ahead + at});
}

// Returns a pointer to the copy. It is written through that too, or LLVM would take the reads to be of other memory.
Value Planner::copy_run(const Transfer& transfer, Value address, u32 image) {
  const Value copy = out_.wave_address(image);
  const u32 bytes = std::gcd(host_.vector_bytes, transfer.span);
  const u8 width = bytes / 8;
  for (u32 at = 0; at < transfer.span; at += bytes)
    out_.put(out_.add({Op::kFetch, Ty::kI64, width, kUntorn, {address, kNoValue, 8}, at}), width, copy, at);
  return copy;
}

void Planner::plan_load(Id id) {
  const Transfer& transfer = compiled_.transfers[graph_[id].immediate];
  const u32 image = take_image(transfer.image_bytes);
  std::vector<Value>& results = results_[id];
  if (graph_.operand(id, kGuard) == kNoNode) return results.push_back(call_transfer(id, out_.wave_address(image)));

  // After the pointers comes the distance between elements.
  const std::span<const Id> addresses = graph_.operands(id).subspan(kFirstRunAddress);
  while (results.size() <= addresses.size()) results.push_back(out_.variable(Ty::kI64));
  const u32 closed = out_.new_label(), done = out_.new_label();
  require_direct_way(id, closed);
  for (size_t i = 0; i < addresses.size(); ++i) {
    const Value address = value_of(addresses[i]);
    out_.set(results[i], transfer.needs_copy ? copy_run(transfer, address, image + i * transfer.run_step) : address);
  }
  out_.set(results.back(), out_.constant(Ty::kI64, transfer.lane_step));
  out_.jump(done);
  {
    const Scope scope(*this);
    out_.label(closed);
    const Value data = call_transfer(id, out_.wave_address(image));
    for (size_t i = 0; i < addresses.size(); ++i)
      out_.set(results[i], out_.with(Op::kAdd, data, i * transfer.run_step));
    out_.set(results.back(), out_.constant(Ty::kI64, transfer.element_step));
    out_.jump(done);
  }
  out_.label(done);
  for (Value& result : results) result = out_.get(result);
}

// All lanes store the same value in the same place.
void Planner::plan_single_store(Id id) {
  const Value data = value_of(graph_.operand(id, kStoredData));
  const u32 closed = out_.new_label(), done = out_.new_label(),
            image = take_image(graph_.lanes * bytes_of(out_.type_of(data)));
  require_direct_way(id, closed);
  out_.add(
      {Op::kPut, out_.type_of(data), 1, kUntorn, {value_of(graph_.operand(id, kFirstRunAddress)), kNoValue, data}});
  out_.jump(done);
  const Scope scope(*this);
  out_.label(closed);
  plan_rounds({4, false}, [&](Round& round) { put_lanes(data, bytes_of(out_.type_of(data)), kNoValue, image, round); });
  call_transfer(id, out_.wave_address(image));
  out_.jump(done);
  out_.label(done);
}

void Planner::plan_store(Id id) {
  const Transfer& transfer = compiled_.transfers[graph_[id].immediate];
  const Id data = graph_.operand(id, kStoredData);
  if (graph_.is_uniform(data)) return plan_single_store(id);
  const Storage::Buffer& buffer = storage_.buffer(data);
  if (graph_.operand(id, kGuard) == kNoNode) {
    call_transfer(id, out_.wave_address(buffer.offset));
    return;
  }

  const u32 closed = out_.new_label(), done = out_.new_label();
  require_direct_way(id, closed);
  const u32 bytes =
      buffer.in_registers ? storage_.unrolled_width * transfer.step.bytes : std::gcd(host_.vector_bytes, transfer.span);
  const u8 skip = transfer.step.bytes == 16 && !transfer.in_lds() ? kUntorn : 0;
  for (u32 at = 0; at < buffer.bytes; at += bytes) {
    const Value value = buffer.in_registers ? out_.get(registers_of(data)[at / bytes])
                                            : out_.fetch(Ty::kI32, bytes / 4, kNoValue, buffer.offset + at);
    const Value run = value_of(graph_.operand(id, kFirstRunAddress + at / transfer.span));
    out_.add({Op::kPut, out_.type_of(value), out_.lanes_of(value), skip, {run, kNoValue, value}, at % transfer.span});
  }
  out_.jump(done);
  const Scope scope(*this);
  out_.label(closed);
  move_registers(data, Access::kWrite);
  call_transfer(id, out_.wave_address(buffer.offset));
  out_.jump(done);
  out_.label(done);
}

void Planner::plan_window(Id id) {
  const Window& window = windows_[graph_[id].immediate];
  const u64 bytes = window.end - window.begin;
  const Value first = out_.resized(out_.with(Op::kAdd, value_of(graph_.operand(id, 0)), window.begin), Ty::kI64);
  const Value limit = out_.resized(out_.fetch(Ty::kI32, 1, kNoValue, offsetof(Wave, lds_bytes)), Ty::kI64);
  const Value pointer = out_.variable(Ty::kI64);
  const u32 outside = out_.new_label(), done = out_.new_label();
  out_.require(out_.binary(Op::kUlt, out_.with(Op::kAdd, first, bytes - 1), limit), outside);
  out_.set(pointer, out_.binary(Op::kAdd, out_.fetch(Ty::kI64, 1, kNoValue, offsetof(Wave, lds)), first));
  out_.jump(done);
  out_.label(outside);
  out_.set(pointer, call(offsetof(Helpers, copy_window),
                         {first, out_.constant(Ty::kI64, bytes), out_.wave_address(take_image(bytes))}));
  out_.jump(done);
  out_.label(done);
  define(id, out_.with(Op::kSub, out_.get(pointer), window.begin));
}

}  // namespace wavetank::jit
