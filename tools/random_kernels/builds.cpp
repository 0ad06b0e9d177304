#include "builds.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/output_file.h"
#include "device/target_id.h"
#include "support/process.h"

namespace wavetank::random_kernels {
namespace {

constexpr std::string_view kProcessors[] = {
    "gfx803",         "gfx900",          "gfx906",          "gfx908",        "gfx90a",       "gfx942",  "gfx950",
    "gfx1010",        "gfx1030",         "gfx1100",         "gfx1150",       "gfx1200",      "gfx1250", "gfx9-generic",
    "gfx9-4-generic", "gfx10-1-generic", "gfx10-3-generic", "gfx11-generic", "gfx12-generic"};

// The opposite of what clang does by default.
constexpr std::string_view kOtherHalves[] = {"gfx1100 fake16", "gfx1150 fake16", "gfx1200 true16", "gfx1250 true16"};

constexpr std::string_view kCommentStart = "// On ", kWave64 = "-mwavefrontsize64";

// Both sides must round each operation to its own type, and may overflow signed integers.
constexpr std::string_view kCompiler =
    "clang++-22 -std=c++20 -w -fwrapv -fno-strict-aliasing -ffp-contract=off -fno-math-errno "
    "-Xclang -ffloat16-excess-precision=none -Xclang -fbfloat16-excess-precision=none";
// With no optimisation the oracle shares few passes with what it judges, and undefined behaviour traps.
constexpr std::string_view kForHost =
    "-x c++ -O0 -fPIC -shared -fuse-ld=lld -nostdlib++ -lm -fsanitize-trap=all "
    "-fsanitize=shift-exponent,integer-divide-by-zero,float-cast-overflow,array-bounds,builtin,return";
constexpr std::string_view kForGpu =
    "-x hip -nogpuinc -nogpulib --offload-device-only --no-gpu-bundle-output -c -fno-gpu-flush-denormals-to-zero";

void add_words(std::vector<std::string>& words, std::string_view text) {
  std::istringstream in{std::string(text)};
  for (std::string word; in >> word;) words.push_back(word);
}

const Processor& member_of(const Processor& generic, Dice& dice) {
  return dice.weighted(all_processors(), [&](const Processor& each) { return u32{each.generic == generic.name}; });
}

}  // namespace

std::vector<std::string> all_targets() {
  std::vector<std::string> targets;
  for (const std::string_view name : kProcessors) {
    const Processor& processor = *find_processor(name);
    targets.emplace_back(name);
    if (processor.has_wave_size(32) && processor.has_wave_size(64)) targets.push_back(fmt::format("{} wave64", name));
  }
  targets.insert(targets.end(), std::begin(kOtherHalves), std::end(kOtherHalves));
  return targets;
}

Build Build::choose(const std::string& target, Dice& dice) {
  std::vector<std::string> words;
  add_words(words, target);
  if (words.empty()) throw Error("a target is empty");
  TargetId id = parse_target_id(words.front());
  const Processor& processor = *id.processor;
  if (id.xnack == Feature::kAny && processor.has(Processor::kXnack) && dice.percent(30)) id.xnack = Feature::kOff;
  if (id.sramecc == Feature::kAny && processor.has(Processor::kSramecc) && dice.percent(30)) id.sramecc = Feature::kOff;

  Build build{.flags = {"--offload-arch=" + to_string(id),
                        dice.one_of({"-O0", "-O1", "-O1", "-O2", "-O2", "-O3", "-O3", "-Os"})}};
  if (processor.is_generic()) id.processor = &member_of(processor, dice);
  build.device = to_string(id);

  for (const std::string& word : std::span(words).subspan(1)) {
    if (word == "wave64") {
      add_words(build.flags, kWave64);
    } else if (word == "true16" || word == "fake16") {
      add_words(build.flags,
                fmt::format("-Xclang -target-feature -Xclang {}real-true16", word == "true16" ? '+' : '-'));
    } else {
      throw Error("'{}' is not wave64, true16 or fake16", word);
    }
  }
  const struct {
    bool applies;
    std::string_view flags;
  } options[] = {
      {true, "-munsafe-fp-atomics"},
      {true, "-mllvm -amdgpu-atomic-optimizer-strategy=DPP"},
      {!processor.is_generic(), "-mcode-object-version=4"},
      {processor.gfx >= Gfx::k10, "-mcumode"},
      {processor.has_unified_vgprs() || processor.gfx == Gfx::k1250, "-mllvm -amdgpu-kernarg-preload-count=7"},
      {processor.gfx >= Gfx::k9 && !processor.has_architected_flat_scratch(),
       "-Xclang -target-feature -Xclang +enable-flat-scratch"},
  };
  for (const auto& option : options) {
    if (dice.percent(30) && option.applies) add_words(build.flags, option.flags);
  }
  return build;
}

std::string Build::comment() const { return fmt::format("{}{} {}\n", kCommentStart, device, fmt::join(flags, " ")); }

Build Build::from_comment(const std::string& source) {
  Build build;
  const std::string_view line = std::string_view(source).substr(0, source.find('\n'));
  if (line.starts_with(kCommentStart)) add_words(build.flags, line.substr(kCommentStart.size()));
  if (build.flags.empty()) throw Error("its first line must be '{}DEVICE FLAG...'", kCommentStart);
  build.device = build.flags.front();
  build.flags.erase(build.flags.begin());
  return build;
}

u32 Build::wave_size() const {
  return std::ranges::count(flags, kWave64) != 0 ? 64 : parse_target_id(device).processor->default_wave_size();
}

std::string Compiler::for_host(const std::string& source, const std::string& library) const {
  return compile(kForHost, {}, source, library);
}

std::string Compiler::for_gpu(const std::string& source, const Build& build, const std::string& code_object) const {
  return compile(kForGpu, build.flags, source, code_object);
}

std::string Compiler::compile(std::string_view options, const std::vector<std::string>& flags,
                              const std::string& source, const std::string& output) const {
  namespace fs = std::filesystem;
  std::vector<std::string> command;
  add_words(command, kCompiler);
  add_words(command, options);
  command.insert(command.end(), flags.begin(), flags.end());

  const fs::path prelude = PRELUDE;
  const std::string inputs =
      fmt::format("{}{}{}{}", fmt::join(command, " "), test::read_file(prelude),
                  test::read_file(prelude.parent_path() / "kernel_interface.h"), test::read_file(source));
  const fs::path kept = cache_ / fmt::format("{:016x}", std::hash<std::string>()(inputs));
  if (!cache_.empty() && fs::exists(kept)) {
    write_file(output, test::read_file(kept));
    return "";
  }

  command.insert(command.end(), {"-fno-crash-diagnostics", "-include", prelude, source, "-o", output});
  const test::Outcome outcome = test::run(command);
  if (outcome.status != 0) return fmt::format("the compiler ended with status {}:\n{}", outcome.status, outcome.err);
  if (!cache_.empty()) {
    fs::create_directories(cache_);
    replace_file(kept, test::read_file(output));
  }
  return "";
}

}  // namespace wavetank::random_kernels
