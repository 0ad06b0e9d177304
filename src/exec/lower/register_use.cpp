#include "exec/lower/register_use.h"

#include <algorithm>

namespace wavetank {
namespace {

using ExecChange = RegisterUse::ExecChange;

bool touches_exec(const Operand& operand) {
  return operand.kind == Operand::Kind::kScalar && operand.index + operand.dwords > kExec && operand.index <= kExec + 1;
}

ExecChange exec_change_of(const CodeTraits& traits, const Instruction& instruction) {
  if (instruction.opcode->operation.starts_with("v_cmpx_")) return ExecChange::kNarrows;
  const std::string_view name = mask_operation(traits, instruction);
  if (touches_exec(instruction.dst) || touches_exec(instruction.mask_dst)) {
    const auto is_exec = [&](unsigned i) { return is_mask_at(traits, instruction.src[i], kExec); };
    if (!is_mask_at(traits, instruction.dst, kExec)) return ExecChange::kAny;
    if (name == "s_or" && (is_exec(0) || is_exec(1))) return ExecChange::kWidens;
    if ((name == "s_and" && (is_exec(0) || is_exec(1))) || (name == "s_andn2" && is_exec(0)))
      return ExecChange::kNarrows;
    return ExecChange::kAny;
  }
  if (name == "s_and_saveexec") return ExecChange::kNarrows;
  if (name == "s_or_saveexec") return ExecChange::kWidens;
  return contains(instruction.opcode->operation, "exec_b") ? ExecChange::kAny : ExecChange::kNone;
}

bool is_sparse_product(std::string_view name) { return name.starts_with("v_smfmac") || name.starts_with("v_swmmac"); }

// Matrix products and transposing loads work on the whole wave.
bool ignores_exec(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  return instruction.format >= Format::kDs
             ? contains(name, "_tr")
             : name.starts_with("v_mfma") || name.starts_with("v_wmma") || is_sparse_product(name);
}

// Errs towards yes: it takes in every instruction with a 16-bit operand.
bool may_keep_part_of_result(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  if (instruction.format <= Format::kSmem)
    return contains(name, "bitset") || contains(name, "cmov") || contains(name, "atomic");
  return instruction.extension != Extension::kNone || contains(name, "16") || contains(name, "writelane") ||
         contains(name, "swap_b") || contains(name, "permlane") || name == "v_cvt_pkaccum_u8_f32" ||
         name.starts_with("v_ashr_pk") || name.starts_with("v_sat_pk") ||
         (name.starts_with("v_cvt_") && (contains(name, "8_") || contains(name, "fp4_"))) ||
         instruction.format == Format::kImage ||
         (instruction.format >= Format::kFlat && (contains(name, "cmpswap") || name.ends_with("_block")));
}

}  // namespace

std::optional<u32> first_register(const CodeTraits& traits, const Operand& operand) {
  if (operand.kind == Operand::Kind::kScalar) return kMaxVectorRegisters + operand.index;
  if (!operand.is_vector()) return std::nullopt;
  const u32 first = operand.index + (operand.kind == Operand::Kind::kAgpr ? traits.first_agpr : 0);
  return first + operand.dwords <= kMaxVectorRegisters ? std::optional(first) : std::nullopt;
}

RegisterSet registers_of(const CodeTraits& traits, const Operand& operand) {
  RegisterSet set;
  if (const std::optional<u32> first = first_register(traits, operand))
    for (u32 i = 0; i < operand.dwords; ++i) set.set(*first + i);
  return set;
}

RegisterSet all_vector_registers() { return RegisterSet().set() >> kSccSlot; }

bool is_past_last_register(const CodeTraits& traits, const Operand& operand) {
  if (!operand.is_vector()) return false;
  const std::optional<u32> first = first_register(traits, operand);
  // gfx908's two files are equally large.
  const u32 end =
      traits.gfx() == Gfx::k908 && operand.kind == Operand::Kind::kVgpr ? traits.first_agpr : traits.vector_registers;
  return !first || (*first + operand.dwords > end && *first < kHiddenRegister);
}

bool is_mask_at(const CodeTraits& traits, const Operand& operand, u32 index) {
  return operand.kind == Operand::Kind::kScalar && operand.dwords == traits.mask_dwords() && operand.index == index;
}

std::string_view mask_operation(const CodeTraits& traits, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation, suffix = traits.lanes == kMaxLanes ? "_b64" : "_b32";
  return instruction.format <= Format::kSop2 && name.ends_with(suffix) ? name.substr(0, name.size() - suffix.size())
                                                                       : "";
}

bool is_unmodified(const Instruction& instruction) {
  const auto plain = [](const Operand& operand) {
    return !operand.neg && !operand.abs && operand.select == Select::kDword && operand.kind != Operand::Kind::kSpecial;
  };
  return instruction.extension == Extension::kNone && plain(instruction.dst) && !instruction.clamp &&
         instruction.omod == 0 && std::ranges::all_of(instruction.src, plain) &&
         (!instruction.mask_src || instruction.mask_src.kind == Operand::Kind::kScalar);
}

RegisterUse register_use(const CodeTraits& traits, const Site& site) {
  RegisterUse use;
  if (!site.instruction) return use;
  const Instruction& instruction = *site.instruction;
  const std::string_view name = instruction.opcode->operation;
  const MemoryFields& memory = instruction.memory;

  bool reads_vcc = name.starts_with("s_cbranch_vcc") || name == "s_getreg_b32";
  bool lacks_register = is_past_last_register(traits, instruction.dst);
  for (const Operand* operand :
       {&instruction.src[0], &instruction.src[1], &instruction.src[2], &instruction.mask_src, &instruction.scale[0],
        &instruction.scale[1], &memory.address, &memory.base, &memory.scalar_offset}) {
    if (*operand) use.reads |= registers_of(traits, *operand);
    lacks_register |= is_past_last_register(traits, *operand);
    reads_vcc |= operand->kind == Operand::Kind::kSpecial && Special(operand->index) == Special::kVccz;
  }
  for (u32 i = 0; reads_vcc && i < traits.mask_dwords(); ++i) use.reads.set(kMaxVectorRegisters + kVcc + i);

  use.writes = registers_of(traits, instruction.dst);
  if (may_keep_part_of_result(instruction) || is_sparse_product(name)) use.reads |= use.writes;
  // An asynchronous load has an LDS address in place of a result.
  if (contains(name, "async_to_lds")) use.reads |= std::exchange(use.writes, {});
  if (instruction.format < Format::kDs && contains(name, "swap_b"))
    use.writes |= registers_of(traits, instruction.src[0]);
  use.writes |= registers_of(traits, instruction.mask_dst);

  // With no lane active, the instructions that read the first active one read lane 0.
  if (contains(name, "lane_b32") || name.starts_with("ds_gws_") || contains(name, "permlane") ||
      name == "ds_bpermute_fi_b32" || name.starts_with("v_cvt_scale_") || instruction.dpp.fetch_inactive ||
      ignores_exec(instruction))
    use.reads_all_lanes = use.reads;
  use.exec_change = exec_change_of(traits, instruction);
  const u64 modes = (site.location | site.next.value_or(0) | site.target.value_or(0)) & (kIndexing | kSkipping);
  use.opaque = site.leaves || name.starts_with("tensor_") || modes != 0 || contains(name, "movrel") ||
               name == "v_swaprel_b32" || name.starts_with("s_subvector_") || lacks_register;
  return use;
}

}  // namespace wavetank
