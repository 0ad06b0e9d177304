#include "jit/arithmetic_steps.h"

#include <algorithm>

#include "exec/lane_description.h"

namespace wavetank::jit {
namespace {

Ty register_type(Type type) { return is_wide(type) ? Ty::kI64 : Ty::kI32; }

// Compilers add and subtract 64 bits with one of the first operations and then one of the second.
struct CarryChain {
  Op op;
  std::array<std::string_view, 3> low;
  std::array<std::string_view, 4> high;
};
constexpr CarryChain kCarryChains[] = {
    {Op::kAdd, {"s_add_u32", "v_add_co_u32"}, {"s_addc_u32", "v_addc_co_u32", "add_carry_u32"}},
    {Op::kSub, {"s_sub_u32", "v_sub_co_u32", "v_subrev_co_u32"}, {"s_subb_u32", "v_subb_co_u32", "v_subbrev_co_u32"}},
};

}  // namespace

std::array<Id, 3> ArithmeticSteps::sources_of(const Meaning& meaning) {
  std::array<Id, 3> values{};
  for (u32 i = 0; i < meaning.signature.source_count; ++i) {
    const Type type = meaning.signature.sources[i];
    const u64 sign = u64{1} << (is_wide(type) ? 63 : is_half(type) ? 15 : 31);
    values[i] = registers_.source(meaning.sources[i], register_type(type));
    if (meaning.sources[i].abs) values[i] = graph_.with(Op::kAnd, values[i], ~sign);
    if (meaning.sources[i].neg) values[i] = graph_.with(Op::kXor, values[i], sign);
  }
  return values;
}

ArithmeticSteps::Outcome ArithmeticSteps::apply(const LaneFunction& function, const std::array<Id, 3>& sources, Id flag,
                                                u32 control) {
  const std::array<Id, kLaneInputCount> inputs = {sources[0],
                                                  sources[1],
                                                  sources[2],
                                                  flag,
                                                  graph_.constant(Ty::kI32, mode_.bits),
                                                  graph_.constant(Ty::kI32, control),
                                                  graph_.lane()};
  // Only a copy of an undefined value is undefined too.
  const auto operand = [&](u16 term) {
    return terms_[term] == kUndefined ? graph_.constant(Ty::kI32, 0) : terms_[term];
  };
  terms_.assign(1, kNoNode);
  for (const auto& [op, type, operands, immediate] : std::span(terms_of(function), function.term_count)) {
    const std::array<Id, 3> values = {operand(operands[0]), operand(operands[1]), operand(operands[2])};
    terms_.push_back(op == Op::kInput      ? inputs.at(immediate)
                     : op == Op::kConstant ? graph_.constant(type, immediate)
                                           : graph_.make(op, type, values[0], values[1], values[2], i64(immediate)));
  }
  return {terms_[function.result], terms_[function.flag]};
}

void ArithmeticSteps::note_low_half(const Meaning& meaning, const std::array<Id, 3>& sources, const Outcome& outcome,
                                    Id carry_register) {
  for (const CarryChain& chain : kCarryChains)
    if (std::ranges::count(chain.low, meaning.name) != 0 && !graph_.is(carry_register, Op::kConstant))
      low_halves_[carry_register] = {chain.op,      meaning.kind, sources[0],        sources[1],
                                     outcome.value, outcome.flag, registers_.exec(), graph_.current};
}

const ArithmeticSteps::LowHalf* ArithmeticSteps::low_half_of(const Meaning& meaning, Id carry_register) {
  const auto found = low_halves_.find(carry_register);
  if (found == low_halves_.end()) return nullptr;
  const LowHalf& low = found->second;
  const CarryChain& chain = *std::ranges::find(kCarryChains, low.op, &CarryChain::op);
  return std::ranges::count(chain.high, meaning.name) != 0 && low.kind == meaning.kind &&
                 low.exec == registers_.exec() && graph_.dominates(low.block, graph_.current)
             ? &low
             : nullptr;
}

// The halves of a sum's operands may be paired either way. The one that the compiler meant joins more simply.
void ArithmeticSteps::note_high_half(const LowHalf& low, const std::array<Id, 3>& sources, Id result) {
  const auto paired = [&](u32 first) {
    const Id a = merger_.join(low.a, sources[first]);
    return std::array{a, merger_.join(low.b, sources[1 - first])};
  };
  const auto cost = [&](const std::array<Id, 2>& operands) {
    u32 sum = 0;
    for (const Id whole : operands)
      sum += graph_.is(whole, Op::kConstant)
                 ? 0
                 : (graph_.is(whole, Op::kJoin) ? 2 : 1) * (graph_.is_uniform(whole) ? 1 : 3);
    return sum;
  };
  std::array<Id, 2> operands = paired(0);
  if (low.op == Op::kAdd)
    if (const std::array<Id, 2> other = paired(1); cost(other) < cost(operands)) operands = other;
  merger_.note_pair(low.result, result, graph_.binary(low.op, operands[0], operands[1]));
}

void ArithmeticSteps::vector(const Step& step, const Meaning& meaning) {
  const Signature& signature = meaning.signature;
  const std::array<Id, 3> sources = sources_of(meaning);
  const Id mask = signature.reads_flag ? registers_.scalar(step.mask_src, graph_.mask_type()) : kNoNode;
  const LowHalf* low = low_half_of(meaning, mask);
  const Id flag = low != nullptr ? low->carry : signature.reads_flag ? registers_.active_flag_of(mask) : kNoNode;
  const Outcome outcome = apply(*find_lane_function(meaning.name), sources, flag, step.control);
  if (low != nullptr) note_high_half(*low, sources, outcome.value);

  // The second constant has the lanes that may be overwritten although they are inactive.
  if (signature.result != Type::kNone) registers_.set_row(step.dst, outcome.value, step.constant[1] == 0);
  if (!signature.writes_flag) return;
  const Id flags = registers_.active_ballot(step.control != 0 ? graph_.inverted(outcome.flag) : outcome.flag);
  note_low_half(meaning, sources, outcome, flags);
  registers_.set_scalar(step.mask_dst, flags);
}

void ArithmeticSteps::scalar(const Step& step, const Meaning& meaning) {
  const std::array<Id, 3> sources = sources_of(meaning);
  const Id scc = registers_.scalar(kSccSlot);
  const Outcome outcome =
      apply(*find_lane_function(meaning.name), sources, graph_.inverted(graph_.with(Op::kEq, scc, 0)), step.control);
  if (const LowHalf* low = low_half_of(meaning, scc)) note_high_half(*low, sources, outcome.value);
  if (outcome.value != kNoNode) registers_.set_scalar(step.dst, outcome.value);
  if (outcome.flag == kNoNode) return;
  registers_.set_scalar(kSccSlot,
                        graph_.resized(step.control != 0 ? graph_.inverted(outcome.flag) : outcome.flag, Ty::kI32));
  note_low_half(meaning, sources, outcome, registers_.scalar(kSccSlot));
}

void ArithmeticSteps::change_exec(const Step& step, const Meaning& meaning) {
  const Id source = sources_of(meaning)[0], before = registers_.scalar(kExec, register_type(meaning.signature.result));
  const Outcome after = apply(*find_lane_function(meaning.name), {source, before}, kNoNode, 0);
  registers_.set_scalar(step.dst, meaning.name.find("saveexec") != std::string_view::npos ? before : after.value);
  registers_.set_scalar(kExec, after.value);
  registers_.set_scalar(kSccSlot, graph_.resized(after.flag, Ty::kI32));
}

void ArithmeticSteps::read_lane(const Step& step, const Meaning& meaning) {
  // With no lane active, the count is the wave's size, and so names lane 0.
  const Id lane =
      meaning.kind == Meaning::kReadLane
          ? registers_.source(meaning.sources[0], Ty::kI32)
          : graph_.resized(graph_.make(Op::kTrailingZeros, graph_.mask_type(), registers_.exec()), Ty::kI32);
  const Id number = graph_.with(Op::kAnd, lane, graph_.lanes - 1), whole = registers_.whole_row(step.src[0]);
  Id value = slopes_.at(whole, number);
  if (meaning.kind == Meaning::kReadFirstLane && graph_.is_uniform(registers_.row(step.src[0])) &&
      !graph_[whole].from_ids)
    value = graph_.select(graph_.with(Op::kEq, registers_.exec(), 0), slopes_.in_lane(whole, 0),
                          registers_.row(step.src[0]));
  registers_.set_scalar(step.dst, value);
}

Id ArithmeticSteps::permuted(Id value, const LaneTable& sources) {
  if (graph_.is_uniform(value)) return value;
  graph_.tables.push_back(sources);
  const Id result =
      graph_.plain(Op::kPermute, graph_[value].type, {graph_.stored(value)}, i64(graph_.tables.size() - 1));
  graph_.edit(result).from_ids = false;
  return result;
}

bool ArithmeticSteps::permute(const Step& step, const Meaning& meaning, bool keeps_inactive_lanes) {
  std::optional<LaneTable> sources;
  if (meaning.kind == Meaning::kSwizzle) {
    sources = step.pointer<LaneRoute>()->source;
    for (u32& source : *sources) source %= graph_.lanes;
  } else {
    sources = slopes_.constants_of(registers_.row(step.src[0]));
    if (!sources) return false;
    for (u32 lane = 0; lane < graph_.lanes; ++lane)
      (*sources)[lane] = (((*sources)[lane] + step.control) >> 2 & (step.bytes - 1)) | (lane & -u32{step.bytes});
  }
  // An inactive lane gives zero, unless the step's modifiers say to fetch it.
  const Id is_active = registers_.flag_of(registers_.exec());
  const Id value = step.modifiers != 0
                       ? registers_.whole_row(step.src[1])
                       : graph_.select(is_active, registers_.row(step.src[1]), graph_.constant(Ty::kI32, 0));
  registers_.set_row(step.dst, permuted(value, *sources), keeps_inactive_lanes);
  return true;
}

void ArithmeticSteps::begin_dpp(const Step& step) {
  const LaneRoute& route = *step.pointer<LaneRoute>();
  const Id exec = registers_.exec();
  Id has_source = graph_.constant(graph_.mask_type(), route.has_source);
  if (!route.fetches_inactive)
    has_source = graph_.binary(Op::kAnd, has_source, slopes_.ballot(permuted(registers_.flag_of(exec), route.source)));

  Id value = permuted(registers_.whole_row(step.src[1]), route.source);
  if (route.zero_if_none) value = graph_.select(registers_.flag_of(has_source), value, graph_.constant(Ty::kI32, 0));
  registers_.set_row(step.dst, value, false);
  registers_.set_scalar(kSavedExecSlot, graph_.resized(exec, Ty::kI64));
  const Id writable = graph_.with(Op::kAnd, exec, route.writable);
  registers_.set_scalar(kExec, route.zero_if_none ? writable : graph_.binary(Op::kAnd, writable, has_source));
}

bool ArithmeticSteps::translate(const Step& step, const Meaning& meaning, bool keeps_inactive_lanes) {
  switch (meaning.kind) {
    case Meaning::kVector:
      vector(step, meaning);
      break;
    case Meaning::kScalar:
      scalar(step, meaning);
      break;
    case Meaning::kChangeExec:
      change_exec(step, meaning);
      break;
    case Meaning::kCopy:
      registers_.set_scalar(step.dst, registers_.source(meaning.sources[0], register_type(meaning.signature.result)));
      break;
    case Meaning::kReadLane:
    case Meaning::kReadFirstLane:
      read_lane(step, meaning);
      break;
    case Meaning::kWriteLane: {
      const Id lane = graph_.with(Op::kAnd, registers_.source(meaning.sources[1], Ty::kI32), graph_.lanes - 1);
      const Id is_chosen = graph_.binary(Op::kEq, graph_.lane(), lane);
      registers_.set_row(
          step.dst,
          graph_.select(is_chosen, registers_.source(meaning.sources[0], Ty::kI32), registers_.whole_row(step.dst)),
          false);
      break;
    }
    case Meaning::kPermute:
    case Meaning::kSwizzle:
      return permute(step, meaning, keeps_inactive_lanes);
    case Meaning::kBeginDpp:
      begin_dpp(step);
      break;
    case Meaning::kKnownLanes:
      registers_.set_row(step.dst, graph_.table(step.pointer<KnownLanes>()->values), keeps_inactive_lanes);
      break;
    case Meaning::kKnownMask:
      registers_.set_scalar(step.dst, graph_.with(Op::kAnd, registers_.exec(), step.constant[0]));
      break;
    default:
      break;
  }
  return true;
}

}  // namespace wavetank::jit
