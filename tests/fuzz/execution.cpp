// The targets that run machine code. One worker runs it on the calling thread, so that a run repeats exactly.
#include <fmt/format.h>

#include "engine/compiler.h"
#include "engine/executable_code.h"
#include "exec/global_wave_sync.h"
#include "exec/worker.h"
#include "jit/translation.h"
#include "program.h"
#include "runtime/mapping.h"

namespace wavetank::fuzz {
namespace {

// frame.s has these too.
constexpr u32 kLdsBytes = 2048, kScratchBytes = 64, kWaveMemoryBytes = 16 << 10;
constexpr u32 kSavedVgprsAt = 8192, kSavedScalarsAt = 12288;
constexpr u32 kRounds = 2;
constexpr u32 kMemoryBytes = 2 * kWaveMemoryBytes, kCodeAt = kPageBytes, kCodeBytes = 4 * kPageBytes;

const Mapping& data_pages() {
  static const Mapping pages(kMemoryBytes);
  return pages;
}

// Each wave's part starts with pointers into it, which a compiled kernel takes for its arguments.
std::vector<u32> first_memory() {
  constexpr u32 kSpecial[] = {0,          1,          0xffffffff, 0x80000000, 0x7fffffff, 0x3f800000, 0xbfc00000,
                              0x7f800000, 0x7fc00000, 0x7fa00001, 0x00400000, 0x3c00bc00, 0x7c017e00, 0x3ff00000};
  Random random;  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<u32> words(kMemoryBytes / sizeof(u32));
  for (u32& word : words) {
    const u32 choices[] = {kSpecial[random() % std::size(kSpecial)], u32(random() % 70), u32(random() << 1 ^ random()),
                           std::bit_cast<u32>(f32(random() % 2000) / 8 - 100)};
    word = choices[random() % std::size(choices)];
  }
  for (u64 at = 0; at < kMemoryBytes; at += kWaveMemoryBytes) {
    const u64 pointers[] = {data_pages().address() + at + 1024, data_pages().address() + at + 2048};
    std::memcpy(&words[at / sizeof(u32)], pointers, sizeof pointers);
  }
  return words;
}

class CompiledAtOnce : public CompiledCode {
 public:
  explicit CompiledAtOnce(std::unique_ptr<Translation> translation)
      : translation_(std::move(translation)),
        code_(compile(*translation_)),
        entry_(translation_->bind(code_.address())) {}

  const Step* entry(IdLayout /*layout*/) override { return entry_; }
  void count_time(Choice /*choice*/, std::chrono::nanoseconds /*time*/) override {}

 private:
  static std::vector<u8> compile(const Translation& translation) {
    static const std::unique_ptr<Compiler> compiler = compiler_in(backend_path());
    compiler->load();
    return compiler->compile(translation.plan());
  }

  std::unique_ptr<Translation> translation_;
  ExecutableCode code_;
  const Step* entry_;
};

struct Outcome {
  bool ended = false;
  std::optional<Fault> fault;
  std::vector<u32> memory;
};

class Trial {
 public:
  explicit Trial(const Program& program) : frame_(program.frame()), workgroup_(program.workgroup()) {
    static const Mapping image(kCodeAt + kCodeBytes);
    std::string code(program.code.text().substr(0, program.code.size() / 4 * 4));
    if (!program.is_bare()) code = frame_.enter + (is_one_wave() ? frame_.fill : "") + code + frame_.leave;
    // It ends at the end of a page, so that reading on is noticed.
    code.resize(std::min<size_t>(code.size(), kCodeBytes));
    const u64 padding = (kCodeBytes - code.size()) / 256 * 256;
    code.insert(0, padding, '\xff');
    code.resize(kCodeBytes, '\xff');

    KernelDescriptor descriptor(frame_.processor(), {program.descriptor().data(), KernelDescriptor::kSize});
    descriptor.set_field("kernel_code_entry_byte_offset", kCodeAt + padding);
    std::ranges::copy(descriptor.bytes(), image.data());
    std::ranges::copy(code, image.data() + kCodeAt);
    descriptor_address_ = image.address();
    memory_.add({image.address(), kCodeAt, "descriptor", false});
    memory_.add({image.address() + kCodeAt, kCodeBytes, "code", false, true});
    memory_.add({data_pages().address(), kMemoryBytes, "allocation"});
  }

  // Throws an Error if the descriptor is refused.
  std::shared_ptr<Kernel> kernel() const { return prepare_kernel(frame_.device, memory_, descriptor_address_); }
  std::unique_ptr<Translation> translate(Kernel& kernel) const {
    return Translation::of(kernel, IdLayout::of(workgroup_, frame_.lanes));
  }

  // Throws an Error if the launch is refused.
  Outcome run(std::shared_ptr<Kernel> kernel, u32 most_rounds) {
    static const std::vector<u32> first = first_memory();
    std::memcpy(data_pages().data(), first.data(), kMemoryBytes);
    GlobalWaveSync global_sync;
    const std::function<void()> on_interrupt = [] {};
    const auto dispatch = std::make_shared<Dispatch>(Launch{.kernel = std::move(kernel),
                                                            .grid = workgroup_,
                                                            .workgroup = workgroup_,
                                                            .lds_bytes = is_one_wave() ? kLdsBytes : 0,
                                                            .scratch_bytes = is_one_wave() ? kScratchBytes : 0,
                                                            .kernarg_address = data_pages().address()},
                                                     global_sync, on_interrupt);
    dispatch->serial_number = 1;
    // Each run's scratch and LDS stay allocated, so that the next run's have other addresses.
    Worker& worker = workers_.emplace_back(memory_, 1, stopping_);
    worker.adopt(dispatch);

    Outcome outcome;
    try {
      for (u32 round = 0; round < most_rounds && !outcome.ended; ++round)
        outcome.ended = !worker.run_round().completed.empty();
      std::vector<WavePosition> positions;
      worker.add_positions(positions);
    } catch (const Fault& fault) {
      require_that(!fault.message.empty(), "a fault has a message");
      outcome.fault = fault;
    }
    outcome.memory.resize(first.size());
    std::memcpy(outcome.memory.data(), data_pages().data(), kMemoryBytes);
    return outcome;
  }

 private:
  // Two waves would race in LDS, and with scratch they would not run as twins. So they have neither.
  bool is_one_wave() const { return workgroup_[0] * workgroup_[1] * workgroup_[2] <= frame_.lanes; }

  const Frame& frame_;
  const Dim3 workgroup_;
  u64 descriptor_address_;
  MemoryMap memory_;
  const std::atomic<bool> stopping_ = false;
  std::deque<Worker> workers_;
};

std::string name_of_word(u64 index) {
  constexpr const char* kLastScalars[] = {"exec_lo", "exec_hi", "vcc_lo", "vcc_hi", "scc", "m0", "mode", "a spare"};
  const u64 wave = index * 4 / kWaveMemoryBytes, at = index * 4 % kWaveMemoryBytes;
  const u64 vector = (at - kSavedVgprsAt) / 4, scalar = (at - kSavedScalarsAt) / 4;
  if (vector < 16 * u64{kMaxLanes}) return fmt::format("wave {}: v{} of lane {}", wave, vector % 16, vector / 16);
  if (scalar < 16) return fmt::format("wave {}: s{}", wave, scalar);
  if (scalar < 16 + std::size(kLastScalars)) return fmt::format("wave {}: {}", wave, kLastScalars[scalar - 16]);
  return fmt::format("wave {}: memory at {}", wave, at);
}

// The sign and payload of a NaN follow the order of operands, which each compiler is free to choose.
bool are_alike(u32 one, u32 other) {
  const auto halves_are_alike = [](u16 a, u16 b) { return a == b || std::min(a & 0x7fff, b & 0x7fff) > 0x7c00; };
  return std::min(one & 0x7fffffff, other & 0x7fffffff) > 0x7f800000 ||
         (halves_are_alike(one, other) && halves_are_alike(one >> 16, other >> 16));
}

std::string difference(const Outcome& interpreted, const Outcome& compiled) {
  if (compiled.fault)
    return fmt::format("only compiled code faults: {}: {}", compiled.fault->where.instruction, compiled.fault->message);
  if (!compiled.ended) return "only compiled code does not end";
  const auto [one, other] = std::ranges::mismatch(interpreted.memory, compiled.memory, are_alike);
  if (one == interpreted.memory.end()) return {};
  return fmt::format("{} is {:#010x} when interpreted, and {:#010x} when compiled",
                     name_of_word(one - interpreted.memory.begin()), *one, *other);
}

// Nothing if the JIT declines it.
std::optional<Outcome> run_compiled(Trial& trial) {
  const std::shared_ptr<Kernel> kernel = trial.kernel();
  std::unique_ptr<Translation> translation = trial.translate(*kernel);
  if (!translation) return std::nullopt;
  kernel->compiled = std::make_unique<CompiledAtOnce>(std::move(translation));
  return trial.run(kernel, 8 * kRounds);
}

// Whether the first thing in which the engines differ is the bits of a NaN, which later code may take for a number.
bool first_differs_in_a_nan(const Program& whole) {
  const std::span<const u8> code = whole.code.bytes();
  for (size_t end = 0; const auto next = whole.frame().decoder().decode(code.subspan(end));) {
    end += next->size;
    Trial trial({whole.header, whole.code.slice(0, end, "code")});
    const Outcome interpreted = trial.run(trial.kernel(), kRounds);
    const std::optional<Outcome> compiled = interpreted.ended ? run_compiled(trial) : std::nullopt;
    if (compiled && compiled->memory != interpreted.memory) return difference(interpreted, *compiled).empty();
  }
  return false;
}

}  // namespace

bool fuzz_interpreter(ByteView input) {
  const std::optional<Program> program = Program::in(input);
  if (!program) return false;
  Trial trial(*program);
  Outcome outcome;
  if (!is_accepted([&] { outcome = trial.run(trial.kernel(), kRounds); })) return false;
  trial.translate(*trial.kernel());
  return outcome.ended;
}

bool fuzz_engines(ByteView input) {
  std::optional<Program> program = Program::in(input);
  if (!program || program->is_bare()) return false;
  program->header.setting = 0;  // With other settings the frame would leave registers unwritten.
  Trial trial(*program);
  const Outcome interpreted = trial.run(trial.kernel(), kRounds);
  // Compiling is most of the cost, so only some of the many programs that make a wild access are worth it.
  const bool strays = interpreted.fault && interpreted.fault->access && program->code.size() % 32 == 0;
  if (!interpreted.ended && !strays) return false;

  const std::optional<Outcome> compiled = run_compiled(trial);
  if (!compiled) return false;
  if (strays) {
    // A load whose result is not used may be left out.
    require_that(interpreted.fault->access->access == Access::kRead || !compiled->ended, "a wild store is stopped");
    return false;
  }
  if (const std::string problem = difference(interpreted, *compiled); !problem.empty()) {
    // A program that reads a clock or the address of its scratch differs from itself too.
    const Outcome again = trial.run(trial.kernel(), kRounds);
    if (again.ended && again.memory == interpreted.memory && !first_differs_in_a_nan(*program))
      throw std::logic_error(problem);
  }
  return true;
}

}  // namespace wavetank::fuzz
