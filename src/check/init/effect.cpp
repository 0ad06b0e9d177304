#include "check/init/effect.h"

#include <algorithm>

#include "exec/lower/address.h"
#include "exec/lower/rules.h"
#include "exec/lower/vector.h"
#include "semantics/lane_routing.h"

namespace wavetank {
namespace {

using Route = Effect::Route;

RegisterField scalar_field(u32 index, u32 dwords) {
  return {.first = kMaxVectorRegisters + index, .bits = 32 * dwords};
}

RegisterField part_of(RegisterField field, u32 shift, u32 bits) {
  field.constant >>= shift;
  if (field.first) *field.first += shift / 32;
  field.shift = shift % 32;
  field.bits = bits;
  return field;
}

RegisterField selected(const RegisterField& field, Select select, bool is_half) {
  if (select == Select::kDword) return is_half ? part_of(field, 0, 16) : field;
  return select <= Select::kByte3 ? part_of(field, 8 * u8(select), 8)
                                  : part_of(field, select == Select::kWord1 ? 16 : 0, 16);
}

class EffectMaker {
 public:
  EffectMaker(const CodeTraits& traits, const Site& site)
      : traits_(traits),
        instruction_(*site.instruction),
        name_(instruction_.opcode->operation),
        out_(traits, no_code_) {
    out_.begin(site);
    effect_.pc = pc_of(site.location);
    effect_.is_scalar = instruction_.format <= Format::kSmem;
  }

  Effect make() {
    if (instruction_.format <= Format::kSopp) {
      add_scalar();
    } else if (!add_cross_lane()) {
      instruction_.format == Format::kSmem || instruction_.format >= Format::kDs ? add_memory() : add_vector();
    }
    list_registers();
    return std::move(effect_);
  }

 private:
  bool has(std::string_view part) const { return contains(name_, part); }
  bool has_any(std::initializer_list<std::string_view> parts) const {
    return std::ranges::any_of(parts, [&](std::string_view part) { return has(part); });
  }

  RegisterField field(const Operand& operand) {
    if (operand.kind == Operand::Kind::kSpecial && Special(operand.index) == Special::kScc) return kScc;
    RegisterField whole{.first = first_register(traits_, operand), .bits = 32u * std::max<u8>(operand.dwords, 1)};
    if (operand.is_constant())
      whole.constant = out_.source(operand, whole.bits == 64 ? Type::kU64 : Type::kU32).constant;
    return whole;
  }

  RegisterField indexed(const Operand& operand, unsigned number) {
    RegisterField whole = field(operand);
    whole.index = register_index_of(out_, operand, number);
    return whole;
  }
  RegisterField source(unsigned number) { return indexed(instruction_.src[number], number); }
  RegisterField result() { return indexed(instruction_.dst, kResultOperand); }

  void clear_results() {
    effect_.cleared = {result(), field(instruction_.mask_dst)};
    if (has("swap_b") && instruction_.format < Format::kDs) effect_.cleared.push_back(source(0));
  }

  // The sources cancel, as in the idiom for zero.
  bool cancels() const {
    const auto& [a, b, c] = instruction_.src;
    const bool subtracts = name_.substr(2).starts_with("xor_b") || name_.substr(2).starts_with("sub_u") ||
                           name_.substr(2).starts_with("sub_i");
    return subtracts && a.kind == b.kind && a.index == b.index && !a.is_constant() && is_unmodified(instruction_);
  }

  void add_scalar() {
    effect_.rule = bit_rule_for(name_, false);
    if (name_.starts_with("s_cbranch_scc")) effect_.condition = kScc;
    if (name_.starts_with("s_cbranch_vcc")) effect_.condition = scalar_field(kVcc, traits_.mask_dwords());
    if (has_any({"s_setpc", "s_swappc", "s_add_pc"})) effect_.addresses = {source(0)};
    if (has_any({"isfirst", "s_barrier_leave", "s_alloc_vgpr"})) effect_.cleared = {kScc};
    const bool sets_scc = effect_.rule.flag != BitRule::Flag::kNone;
    if (!instruction_.dst && !sets_scc) return;
    if (has_any({"pc_", "s_call", "s_get", "s_sendmsg", "s_subvector"}) || cancels()) {
      effect_.cleared = {result(), sets_scc ? kScc : RegisterField()};
      return;
    }

    Effect::Part part{result(), {source(0), source(1), source(2)}};
    auto& [a, b, c] = part.sources;
    if (instruction_.format == Format::kSopk) {
      const bool has_register = instruction_.src[0] && !has("cmovk");
      (has_register ? b : a) = {.constant = has("_u32") ? u16(instruction_.immediate) : u32(instruction_.immediate)};
    }
    if (has("cmov") || has("bitset")) b = part.result;
    if (has("exec_b")) {
      effect_.cleared = {part.result};
      part.result = b = scalar_field(kExec, instruction_.dst.dwords);
    }
    if (name_.ends_with("_f16") && !has("_hi_"))
      for (RegisterField& half : part.sources) half = part_of(half, 0, 16);
    if (has("movrel")) {
      const bool has_two = has("movrelsd_2");
      if (has("movrels")) a.index = {has_two ? 0x3ff : ~0u};
      if (has("movreld") || has_two) part.result.index = {has_two ? 0x3ffu << 16 : ~0u};
    }
    if (has_any({"s_addc", "s_subb", "cselect", "cmov"})) effect_.flag_source = kScc;
    if (sets_scc) effect_.flag_result = kScc;
    effect_.parts = {part};
  }

  bool add_cross_lane() {
    const MemoryFields& memory = instruction_.memory;
    Effect::Part part{result(), {source(0), source(1), source(2)}};
    if (name_ == "v_readlane_b32" || name_ == "v_readfirstlane_b32") {
      effect_.route = instruction_.src[1] ? Route::kReadLane : Route::kReadFirstLane;
      effect_.is_scalar = true;
    } else if (name_ == "v_writelane_b32") {
      effect_.route = Route::kWriteLane;
    } else if (name_.starts_with("ds_bpermute")) {
      effect_.route = Route::kByAddress;
      effect_.address_offset = memory.offset;
      effect_.fetches_inactive = has("_fi_");
      part.sources[1] = field(memory.address);
    } else if (name_ == "ds_swizzle_b32") {
      effect_.route = Route::kSwizzle;
      effect_.address_offset = memory.offset;
      if (memory.address) part.sources[0] = field(memory.address);
    } else if (name_ == "v_permlane16_b32" || name_ == "v_permlanex16_b32") {
      effect_.route = has("x16") ? Route::kAcrossRows : Route::kWithinRows;
      effect_.fetches_inactive = (instruction_.rare.op_sel & 1) != 0;
      effect_.keeps_if_inactive = (instruction_.rare.op_sel & 2) == 0;
    } else if (name_ == "v_permlane64_b32" && traits_.lanes == kMaxLanes) {
      effect_.route = Route::kOtherHalf;
      effect_.fetches_inactive = true;
    } else {
      return false;
    }
    effect_.rule = bit_rule_for("v_mov_b32", false);
    effect_.parts = {part};
    return true;
  }

  // Each half of the result has its own halves of the sources.
  void add_packed() {
    const u32 bits = name_.ends_with("32") ? 32 : 16;
    for (const u32 high : {0, 1}) {
      Effect::Part part{part_of(result(), high * bits, bits)};
      part.result.keeps_rest = true;
      for (unsigned i = 0; i < 3 && instruction_.src[i]; ++i) {
        const Operand& operand = instruction_.src[i];
        const u32 half = instruction_.format != Format::kVop3p ? high : high ? operand.op_sel_hi : operand.op_sel;
        part.sources[i] = part_of(source(i), half * bits, bits);
      }
      if (name_ == "v_pk_mov_b32") part.sources = {part_of(source(high), instruction_.src[high].op_sel * bits, bits)};
      effect_.parts.push_back(part);
    }
  }

  void add_plain(const VectorOperation& operation) {
    const Signature& signature = operation.signature;
    const bool has_half_result = is_half(signature.result);
    Effect::Part part{selected(result(), instruction_.dst.select, has_half_result)};
    part.result.keeps_rest = instruction_.extension == Extension::kSdwa
                                 ? instruction_.unused == Unused::kPreserve && instruction_.dst.select != Select::kDword
                                 : traits_.gfx() >= Gfx::k10 || instruction_.dst.select == Select::kWord1;
    for (unsigned i = 0; i < signature.source_count; ++i) {
      const Operand& operand = instruction_.src[i];
      const bool is_narrow = is_half(signature.sources[matching_source(operation, i)]);
      part.sources[i] = selected(source(i), operand.select, is_narrow);
      part.sources[i].is_signed = operand.sext && !is_narrow;
    }
    effect_.parts = {part};
    effect_.flag_source = field(instruction_.mask_src);
    effect_.flag_result = field(instruction_.mask_dst);
    if (has("v_cmpx_"))
      effect_.cleared = {std::exchange(effect_.flag_result, scalar_field(kExec, traits_.mask_dwords()))};
    if (effect_.rule.flag != BitRule::Flag::kResult) effect_.rule.flag = BitRule::Flag::kOfAllSources;
  }

  void add_vector() {
    effect_.rule = bit_rule_for(name_, instruction_.clamp);
    effect_.truth_table = instruction_.rare.bitop3;
    const VectorOperation* const operation = plain_operation(rules_for(*traits_.handlers), instruction_);
    if (name_ == "v_swap_b32" || name_ == "v_swaprel_b32") {
      effect_.parts = {{result(), {source(0)}}, {source(0), {result()}}};
    } else if (name_.starts_with("v_pk_")) {
      add_packed();
    } else if (operation != nullptr && !has_any({"fp8", "bf8", "_sr_"}) && !result().is_scalar() && !cancels()) {
      add_plain(*operation);
    } else {
      return clear_results();
    }
    if (instruction_.extension == Extension::kDpp16 || instruction_.extension == Extension::kDpp8) {
      effect_.route = Route::kDpp;
      effect_.routed_source = dpp_source_index(out_);
      effect_.lane_route = std::make_shared<LaneRoute>(dpp_route(out_));
      effect_.fetches_inactive = effect_.lane_route->fetches_inactive;
      effect_.keeps_if_inactive = !effect_.lane_route->zero_if_none;
    }
  }

  void add_memory() {
    const MemoryFields& memory = instruction_.memory;
    const bool copies_lds = memory.lds || has("_lds");
    if (instruction_.format >= Format::kImage || has_any({"prefetch", "probe"})) return;
    if (!has_any({"permute", "gws"}))
      effect_.addresses = {field(memory.address), field(memory.base), field(memory.scalar_offset)};
    if (copies_lds) return;

    effect_.loaded = field(instruction_.dst);
    effect_.stored = field(instruction_.src[0]);
    effect_.moves_data = !has_any({"_tr", "format", "src2", "wrxchg2"}) &&
                         (instruction_.format != Format::kSmem || name_.starts_with("s_load"));
    if (has("d16") && effect_.moves_data) {
      for (RegisterField* data : {&effect_.loaded, &effect_.stored}) *data = part_of(*data, has("d16_hi") ? 16 : 0, 16);
      effect_.loaded.keeps_rest = !clears_other_half(traits_);
    }
    effect_.loaded.is_signed = has_any({"sbyte", "sshort", "_i8", "_i16"});
    effect_.cleared = {effect_.loaded};
    // Atomics on a byte become a loop that compares the whole dword, whatever its other bytes hold.
    if (has_any({"cmpswap", "cmpst"})) {
      effect_.cleared.insert(effect_.cleared.end(), {effect_.stored, field(instruction_.src[1])});
    } else {
      effect_.is_arithmetic_atomic = !has_any({"swap", "xchg", "_and", "_or", "mskor"});
    }
  }

  void list_registers() {
    const auto add = [&](RegisterSet& set, const RegisterField& some) {
      for (u32 i = 0; some.first && !some.is_exec() && i < some.dwords(); ++i) set.set(*some.first + i);
      if (some.index && effect_.addresses.empty()) effect_.addresses = {scalar_field(kM0, 1)};
    };
    for (const Effect::Part& part : effect_.parts) {
      add(effect_.writes, part.result);
      for (const RegisterField& from : part.sources) add(effect_.reads, from);
    }
    for (const RegisterField& cleared : effect_.cleared) add(effect_.writes, cleared);
    for (const RegisterField& address : effect_.addresses) add(effect_.reads, address);
    add(effect_.reads, effect_.condition);
    add(effect_.reads, effect_.flag_source);
    add(effect_.writes, effect_.flag_result);
  }

  static inline const RegisterField kScc = scalar_field(kSccShadow, 1);

  const CodeTraits& traits_;
  const Instruction& instruction_;
  const std::string_view name_;
  LoweredCode no_code_;
  Emitter out_;
  Effect effect_;
};

}  // namespace

Effect effect_of(const CodeTraits& traits, const Site& site) try {
  const bool is_skipped =
      site.instruction && (site.location & kSkipping) != 0 && site.instruction->format > Format::kSmem;
  return site.instruction && !is_skipped ? EffectMaker(traits, site).make() : Effect();
} catch (const Refusal&) {
  return {};  // Lowering will meet it again, and report it.
}

}  // namespace wavetank
