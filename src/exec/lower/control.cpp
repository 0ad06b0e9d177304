// Branches, calls, traps, messages and the end of a wave.
#include <fmt/core.h>

#include "base/bits.h"
#include "exec/host_mode.h"
#include "exec/lower/rules.h"
#include "exec/program.h"

namespace wavetank {
namespace {

WAVETANK_HANDLER void branch(Wave& wave, const Step* step) {
  const Step* const target = step->pointer<Step>();
  wave.budget -= step->control;
  if (wave.budget < 0) [[unlikely]]
    return wave.stop(Wave::State::kReady, target);
  WAVETANK_GO_TO(wave, target);
}

template <bool kIfNonzero, typename T = u32>
WAVETANK_HANDLER void branch_if(Wave& wave, const Step* step) {
  if ((wave.scalar<T>(step->scalar[0]) != 0) == kIfNonzero) WAVETANK_CONTINUE_IN(branch, wave, step);
  WAVETANK_NEXT(wave, step);
}

// The step's modifiers and bytes are the modes of the location that it jumps from.
const Step* steps_at(Wave& wave, const Step* from, u64 pc) {
  // How far back a jump goes is not known, so each costs as much as a short loop.
  constexpr i32 kJumpCost = 64;
  wave.budget -= kJumpCost;
  const Step* const target = wave.services->program->steps_at(
      pc_of(pc) | from->modifiers | u64{from->bytes} << kRegisterBanksShift, wave.mode);
  if (target == nullptr || pc >> kRegisterBanksShift != 0)
    throw WaveFault{Fault::Kind::kBadJump, fmt::format("jump to {:#x}, which is not in any loaded code", pc), from->pc};
  return target;
}

WAVETANK_HANDLER void note_call(Wave& wave, const Step* step) {
  // Deeper than any scratch allows. Only code that calls without ever returning gets here.
  constexpr size_t kDeepest = 1 << 16;
  if (wave.return_addresses.size() < kDeepest) wave.return_addresses.push_back(step->constant[0]);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void note_return(Wave& wave, const Step* step) {
  std::vector<u64>& calls = wave.return_addresses;
  if (!calls.empty() && calls.back() == wave.scalar_source<u64>(step, 0)) calls.pop_back();
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void jump(Wave& wave, const Step* step) {
  const Step* const target = steps_at(wave, step, wave.scalar_source<u64>(step, 0));
  // After the source is read, because a call may put its return address in the same registers.
  wave.set_scalar(step->dst, step->constant[1]);
  if (wave.budget < 0) [[unlikely]]
    return wave.stop(Wave::State::kReady, target);
  WAVETANK_GO_TO(wave, target);
}

void emit_indirect(Emitter& out, Handler run, u64 modes, u32 dst, const Source& first, const Source& second) {
  Step& step = out.emit(run, {first, second});
  step.dst = dst;
  step.modifiers = modes & (kIndexing | kSkipping);
  step.bytes = modes >> kRegisterBanksShift;
}

void lower_jump(Emitter& out) {
  const Instruction& instruction = out.instruction();
  emit_indirect(out, jump, out.site().location, out.slot_of(instruction.dst),
                out.source(instruction.src[0], Type::kU64), Source::of(out.next_pc()));
}

WAVETANK_HANDLER void add_addresses(Wave& wave, const Step* step) {
  wave.set_scalar(step->dst, wave.scalar_source<u64>(step, 0) + step->constant[1]);
  WAVETANK_NEXT(wave, step);
}

void lower_relative_jump(Emitter& out) {
  const u8 target = out.temporary_slot();
  out.emit(add_addresses, {out.source(out.instruction().src[0], Type::kI64), Source::of(out.next_pc())}).dst = target;
  emit_indirect(out, jump, out.site().location, kDiscardSlot, Source::in_slot(target), {});
}

// A subvector loop runs its body for each half of the wave in turn, with the other half's EXEC kept in `dst`.
WAVETANK_HANDLER void begin_subvector_loop(Wave& wave, const Step* step) {
  if (wave.exec() == 0) WAVETANK_CONTINUE_IN(branch, wave, step);
  wave.scalars[step->dst] = wave.scalars[kExec] == 0 ? 0 : std::exchange(wave.scalars[kExec + 1], 0);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void end_subvector_loop(Wave& wave, const Step* step) {
  u32& kept = wave.scalars[step->dst];
  if (wave.scalars[kExec + 1] != 0) {
    wave.scalars[kExec] = kept;
  } else if (kept != 0) {
    wave.scalars[kExec + 1] = std::exchange(kept, std::exchange(wave.scalars[kExec], 0));
    WAVETANK_CONTINUE_IN(branch, wave, step);
  }
  WAVETANK_NEXT(wave, step);
}

Rule subvector_rule(Handler run) {
  return [run](Emitter& out) {
    if (out.traits().lanes != kMaxLanes) refuse("it in a wave of 32 lanes");
    const u8 kept = out.slot_of(out.instruction().dst);
    out.emit_branch(run, *out.site().target).dst = kept;
  };
}

void save_next_pc(Emitter& out) {
  out.copy_to_slot(out.slot_of(out.instruction().dst), Source::of(out.next_pc()), Type::kU64);
}

// Fork and join keep a stack of lane masks and addresses in the lowest SGPRs, and its depth at the top of MODE.
constexpr unsigned kStackDepthShift = 29;

// The side with fewer lanes goes first, which keeps the stack shallow. Its `dst` is the instruction's size.
WAVETANK_HANDLER void fork(Wave& wave, const Step* step) {
  const u64 taken = wave.scalar_source<u64>(step, 0) & wave.exec(), not_taken = wave.exec() & ~taken;
  const u64 target = wave.scalar_source<u64>(step, 1);
  const bool takes_first = not_taken == 0 || (taken != 0 && std::popcount(taken) <= std::popcount(not_taken));
  if (taken != 0 && not_taken != 0) {
    const u32 top = (wave.mode.bits >> kStackDepthShift) * 4;
    wave.set_scalar(top, takes_first ? not_taken : taken);
    wave.set_scalar(top + 2, takes_first ? step->pc + step->dst : target);
    wave.set_scalar(kExec, takes_first ? taken : not_taken);
    wave.mode.bits += 1u << kStackDepthShift;
  }
  wave.stop(Wave::State::kReady, takes_first ? steps_at(wave, step, target) : step + 1);
}

WAVETANK_HANDLER void join(Wave& wave, const Step* step) {
  if (wave.mode.bits >> kStackDepthShift == wave.scalar_source<u32>(step, 0)) WAVETANK_NEXT(wave, step);
  wave.mode.bits -= 1u << kStackDepthShift;
  const u32 top = (wave.mode.bits >> kStackDepthShift) * 4;
  wave.set_scalar(kExec, wave.scalar<u64>(top));
  wave.stop(Wave::State::kReady, steps_at(wave, step, wave.scalar<u64>(top + 2)));
}

void lower_fork(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const Source target = out.site().target ? Source::of(*out.site().target) : out.source(instruction.src[1], Type::kU64);
  emit_indirect(out, fork, out.site().location, instruction.size, out.source(instruction.src[0], Type::kU64), target);
}

// Replaces the bits of M0 that the control has set.
WAVETANK_HANDLER void update_m0(Wave& wave, const Step* step) {
  wave.scalars[kM0] = (wave.scalars[kM0] & ~step->control) | (wave.scalar_source<u32>(step, 0) & step->control);
  WAVETANK_NEXT(wave, step);
}

void set_register_index(Emitter& out) {
  out.emit(update_m0, {out.source(out.instruction().src[0], Type::kU32)}).control = 0xff;
}

void set_indexed_operands(Emitter& out, u64 operands) {
  out.emit(update_m0, {Source::of(operands << 12)}).control = 0xf000;
}

WAVETANK_HANDLER void extract_bit(Wave& wave, const Step* step) {
  wave.set_scalar<u64>(step->dst, wave.scalar_source<u32>(step, 0) >> (wave.scalar_source<u32>(step, 1) & 31) & 1);
  WAVETANK_NEXT(wave, step);
}

void lower_set_skipping(Emitter& out) {
  const Instruction& instruction = out.instruction();
  const u8 bit = out.temporary_slot();
  out.emit(extract_bit, {out.source(instruction.src[0], Type::kU32), out.source(instruction.src[1], Type::kU32)}).dst =
      bit;
  out.emit_branch(branch_if<true>, *out.site().target, {Source::in_slot(bit)});
}

template <Wave::State kWhy>
WAVETANK_HANDLER void stop(Wave& wave, const Step* step) {
  wave.stop(kWhy, step + 1);
}

WAVETANK_HANDLER void allocate_registers(Wave& wave, const Step* step) {
  wave.scalars[kSccSlot] = i64{wave.scalar_source<u32>(step, 0)} <= step->control;
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void interrupt_host(Wave& wave, const Step* step) {
  switch_host_mode(wave.host_mode, kDefaultHostMode);
  if (*wave.services->on_interrupt) (*wave.services->on_interrupt)();
  WAVETANK_NEXT(wave, step);
}

void lower_message(Emitter& out) {
  constexpr u32 kInterrupt = 1, kDeallocateVgprs = 3;
  const bool is_recent = out.traits().gfx() >= Gfx::k11;
  const u32 message = bit_field(out.instruction().immediate, 0, is_recent ? 8 : 4);
  if (is_recent && message == kDeallocateVgprs) return;
  if (message != kInterrupt) refuse("messages other than MSG_INTERRUPT and MSG_DEALLOC_VGPRS");
  out.emit(interrupt_host);
}

void lower_trap(Emitter& out) {
  constexpr u32 kAbort = 2, kDebugBreak = 3;
  const u32 id = bit_field(out.instruction().immediate, 0, 8);
  // With no debugger attached, the runtime's trap handler goes on after a debug break.
  if (id == kDebugBreak) return;
  throw Refusal{Fault::Kind::kTrap,
                id == kAbort ? "trap: a failed assert, abort() or __builtin_trap()" : fmt::format("trap {}", id)};
}

template <bool kIfNonzero>
Rule branch_on(u32 slot) {
  return [slot](Emitter& out) {
    const bool wide = slot != kSccSlot && out.traits().lanes == kMaxLanes;
    out.emit_branch(wide ? branch_if<kIfNonzero, u64> : branch_if<kIfNonzero>, *out.site().target,
                    {Source::in_slot(slot)});
    out.explain({.kind = kIfNonzero ? Meaning::kBranchIfNonzero : Meaning::kBranchIfZero,
                 .signature = {.result = wide ? Type::kU64 : Type::kU32},
                 .sources = {Source::in_slot(slot)}});
  };
}

template <Wave::State kWhy>
void emit_stop(Emitter& out) {
  out.emit(stop<kWhy>);
  out.explain({kWhy == Wave::State::kDone ? Meaning::kEnd : Meaning::kPause});
}

}  // namespace

void emit_jump(Emitter& out, u64 to) {
  out.emit_branch(branch, to);
  out.explain({Meaning::kBranch});
}

void emit_far_jump(Emitter& out, u64 to) { emit_indirect(out, jump, to, kDiscardSlot, Source::of(pc_of(to)), {}); }

void add_control_rules(Rules& rules) {
  rules["s_branch"] = [](Emitter& out) { emit_jump(out, *out.site().target); };
  rules["s_cbranch_scc0"] = branch_on<false>(kSccSlot);
  rules["s_cbranch_scc1"] = branch_on<true>(kSccSlot);
  rules["s_cbranch_vccz"] = branch_on<false>(kVcc);
  rules["s_cbranch_vccnz"] = branch_on<true>(kVcc);
  rules["s_cbranch_execz"] = branch_on<false>(kExec);
  rules["s_cbranch_execnz"] = branch_on<true>(kExec);
  rules["s_cbranch_i_fork"] = rules["s_cbranch_g_fork"] = lower_fork;
  rules["s_cbranch_join"] = [](Emitter& out) {
    emit_indirect(out, join, out.site().location, 0, out.source(out.instruction().src[0], Type::kU32), {});
  };

  rules["s_subvector_loop_begin"] = subvector_rule(begin_subvector_loop);
  rules["s_subvector_loop_end"] = subvector_rule(end_subvector_loop);

  rules["s_add_pc_i64"] = lower_relative_jump;
  rules["s_getpc_b64"] = save_next_pc;
  rules["s_setpc_b64"] = [](Emitter& out) {
    out.emit(note_return, {out.source(out.instruction().src[0], Type::kU64)});
    lower_jump(out);
  };
  rules["s_swappc_b64"] = [](Emitter& out) {
    out.emit(note_call, {Source::of(out.next_pc())});
    lower_jump(out);
  };
  rules["s_call_b64"] = [](Emitter& out) {
    out.emit(note_call, {Source::of(out.next_pc())});
    save_next_pc(out);
    emit_jump(out, *out.site().target);
  };

  rules["s_set_gpr_idx_idx"] = set_register_index;
  rules["s_set_gpr_idx_mode"] = [](Emitter& out) { set_indexed_operands(out, out.instruction().immediate); };
  rules["s_set_gpr_idx_on"] = [](Emitter& out) {
    set_register_index(out);
    set_indexed_operands(out, out.instruction().src[1].value);
  };
  rules["s_setvskip"] = lower_set_skipping;

  rules["s_endpgm"] = rules["s_endpgm_saved"] = emit_stop<Wave::State::kDone>;
  rules["s_sleep"] = rules["s_sleep_var"] = rules["s_monitor_sleep"] = emit_stop<Wave::State::kSleeping>;
  rules["s_sendmsg"] = lower_message;
  rules["s_trap"] = lower_trap;
  rules["s_setkill"] = [](Emitter& out) {
    if (out.instruction().immediate & 1) emit_stop<Wave::State::kDone>(out);
  };
  rules["s_sethalt"] = [](Emitter& out) {
    if (out.instruction().immediate & 1)
      throw Refusal{Fault::Kind::kTrap, "trap: a halt, which only a debugger could end"};
  };
  rules["v_illegal"] = rules["s_code_end"] = [](Emitter& /*out*/) {
    throw Refusal{Fault::Kind::kTrap, "trap: an instruction that is there to be illegal"};
  };
  // A wave has all the registers that it could ask for from its start, so a request fails only if it is too large.
  rules["s_alloc_vgpr"] = [](Emitter& out) {
    out.emit(allocate_registers, {out.source(out.instruction().src[0], Type::kU32)}).control =
        out.traits().dynamic_vgprs ? i32(out.traits().vector_registers) : -1;
  };

  // Every access is complete when its step ends, and no debugger or profiler is ever attached.
  for (const char* name : {"s_nop",
                           "s_waitcnt",
                           "s_wakeup",
                           "s_setprio",
                           "s_icache_inv",
                           "s_incperflevel",
                           "s_decperflevel",
                           "s_ttracedata",
                           "s_set_gpr_idx_off",
                           "s_cbranch_cdbgsys",
                           "s_cbranch_cdbguser",
                           "s_cbranch_cdbgsys_or_user",
                           "s_cbranch_cdbgsys_and_user",
                           "s_waitcnt_vmcnt",
                           "s_waitcnt_vscnt",
                           "s_waitcnt_lgkmcnt",
                           "s_waitcnt_expcnt",
                           "s_waitcnt_depctr",
                           "s_wait_idle",
                           "s_wait_event",
                           "s_wait_loadcnt",
                           "s_wait_storecnt",
                           "s_wait_dscnt",
                           "s_wait_kmcnt",
                           "s_wait_loadcnt_dscnt",
                           "s_wait_storecnt_dscnt",
                           "s_wait_expcnt",
                           "s_wait_samplecnt",
                           "s_wait_bvhcnt",
                           "s_wait_asynccnt",
                           "s_wait_tensorcnt",
                           "s_wait_xcnt",
                           "s_clause",
                           "s_delay_alu",
                           "s_version",
                           "s_inst_prefetch",
                           "s_ttracedata_imm",
                           "s_setprio_inc_wg",
                           "s_set_vgpr_msb"})
    rules[name] = emit_nothing;
}

}  // namespace wavetank
