// Writes random kernels, builds each for the host and for GPUs, and compares the results bit for bit.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>

#include "base/exit_status.h"
#include "base/output_file.h"
#include "generator.h"
#include "trial.h"

namespace wavetank::random_kernels {
namespace {

// Starting a compiler costs as much as a few kernels do.
constexpr u64 kKernelsInFile = 16;

struct Options {
  u64 seed = 0, count = kKernelsInFile, share = 0;
  std::vector<std::string> targets, flags;
  std::string keep = "failed-kernels", cache, file;
  bool print = false, shrink = false;
};

void declare_options(CLI::App& app, Options& options) {
  app.option_defaults()->always_capture_default();
  CLI::Option* file = app.add_option("FILE", options.file, "A kernel that failed, to try again instead of new ones");
  app.add_flag("--shrink", options.shrink, "Save FILE again without the statements that the failure does not need")
      ->needs(file);
  app.add_option("--seed", options.seed, "The first kernel");
  app.add_option("--count", options.count, "How many kernels")->check(CLI::Range(1, 1'000'000));
  app.add_option("--share", options.share, "Build each kernel for only so many targets, which take turns; 0 for all");
  app.add_option("--keep", options.keep, "The folder where failing kernels are saved");
  app.add_option("--cache", options.cache, "Keep what is compiled in this folder, and use it again");
  app.add_flag("--print", options.print, "Print the kernels, and do nothing else");
  app.option_defaults()->always_capture_default(false);
  app.add_option("--target", options.targets, "Such as gfx942, 'gfx1100 wave64' or 'gfx1200 true16' (default: all)")
      ->allow_extra_args(false);
  app.add_option("--flag", options.flags, "Pass it to the compiler for GPUs")->allow_extra_args(false);
}

std::string kernels_from(u64 seed, u64 count) {
  std::string source;
  for (u64 index = 0; index < count; ++index) source += generate_kernel(seed + index);
  return source;
}

class Campaign {
 public:
  explicit Campaign(const Options& options) : options_(options) {}

  // Returns whether every kernel that compiled gave the host's result.
  bool run() {
    for (u64 done = 0; done < options_.count; done += kKernelsInFile) {
      const u64 seed = options_.seed + done, count = std::min(kKernelsInFile, options_.count - done);
      Trial trial(compiler_, kernels_from(seed, count));
      for (u64 turn = 0; turn < options_.share; ++turn) {
        const u64 index = (seed / kKernelsInFile * options_.share + turn) % options_.targets.size();
        const std::string& target = options_.targets[index];
        // From the name, so that a run for one target repeats what a run for all did.
        u64 build_seed = seed;
        for (const char letter : target) build_seed = build_seed * 131 + letter;
        Dice dice(build_seed);
        Build build = Build::choose(target, dice);
        build.flags.insert(build.flags.end(), options_.flags.begin(), options_.flags.end());
        judge(trial, seed, count, target, build);
      }
    }
    return print_counts();
  }

 private:
  using Counts = std::array<u64, 4>;  // By the kind of verdict.

  void judge(Trial& trial, u64 seed, u64 count, const std::string& target, const Build& build) {
    const std::vector<Verdict> verdicts = trial.judge(build);
    // One kernel that the compiler fails on must not take the others with it.
    if (count > 1 && verdicts.front().kind == Verdict::Kind::kNotCompiled) {
      for (const auto& [first, part] : {std::pair{seed, count / 2}, {seed + count / 2, count - count / 2}}) {
        Trial half(compiler_, kernels_from(first, part));
        judge(half, first, part, target, build);
      }
      return;
    }
    for (u64 index = 0; index < count; ++index) {
      ++counts_[target][size_t(verdicts[index].kind)];
      if (verdicts[index].kind != Verdict::Kind::kSame) save(seed + index, target, build, verdicts[index]);
    }
  }

  void save(u64 seed, const std::string& target, const Build& build, const Verdict& verdict) const {
    std::string name = fmt::format("k{}-{}.hip", seed, target);
    std::ranges::replace(name, ' ', '-');
    const std::filesystem::path path = std::filesystem::path(options_.keep) / name;
    std::filesystem::create_directories(options_.keep);
    write_file(path, build.comment() + generate_kernel(seed));
    // A compiler's first line is ours, and its second the cause.
    const size_t start = verdict.kind == Verdict::Kind::kNotCompiled ? verdict.text.find('\n') + 1 : 0;
    fmt::print("{}: {}\n", path.string(), verdict.text.substr(start, verdict.text.find('\n', start) - start));
    std::fflush(stdout);
  }

  bool print_counts() {
    constexpr std::string_view kRow = "{:24} {:>8} {:>8} {:>8} {:>14}\n";
    fmt::print(kRow, "target", "same", "differ", "fault", "not compiled");
    Counts all{};
    for (const std::string& target : options_.targets) {
      const Counts& counts = counts_[target];
      fmt::print(kRow, target, counts[0], counts[1], counts[2], counts[3]);
      std::ranges::transform(all, counts, all.begin(), std::plus());
    }
    fmt::print(kRow, "all", all[0], all[1], all[2], all[3]);
    return all[0] != 0 && all[1] + all[2] == 0;
  }

  const Options& options_;
  const Compiler compiler_{options_.cache};
  std::map<std::string, Counts> counts_;
};

// Leaves the code object beside the source, for `wavetank disasm`.
bool try_again(const Options& options) {
  std::filesystem::path path = options.file;
  std::string source = test::read_file(path);
  Build build = Build::from_comment(source);
  build.flags.insert(build.flags.end(), options.flags.begin(), options.flags.end());
  const Compiler compiler(options.cache);
  if (options.shrink) {
    source = shrunk(compiler, source, build);
    write_file(path.replace_extension("small.hip"), source);
  }
  Trial trial(compiler, source);
  const std::vector<Verdict> verdicts = trial.judge(build);
  for (const Verdict& verdict : verdicts) {
    fmt::print("{}: {}\n", path.string(), verdict.kind == Verdict::Kind::kSame ? "same as on the host" : verdict.text);
  }
  if (verdicts.front().kind != Verdict::Kind::kNotCompiled) {
    write_file(path.replace_extension("hsaco"), test::read_file(trial.code_object()));
  }
  return std::ranges::count(verdicts, Verdict::Kind::kSame, &Verdict::kind) == std::ssize(verdicts);
}

}  // namespace
}  // namespace wavetank::random_kernels

int main(int argc, char** argv) {
  using namespace wavetank;
  using namespace wavetank::random_kernels;
  try {
    CLI::App app("Compares random kernels on virtual GPUs with the host");
    Options options;
    declare_options(app, options);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? kExitSuccess : kExitBadInput;
    }
    if (options.targets.empty()) options.targets = all_targets();
    if (options.share == 0 || options.share > options.targets.size()) options.share = options.targets.size();

    if (options.print) {
      fmt::print("{}", kernels_from(options.seed, options.count));
      return kExitSuccess;
    }
    Workload::get();  // Once, and not in each child process.
    return (options.file.empty() ? Campaign(options).run() : try_again(options)) ? kExitSuccess : kExitFinding;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return kExitBadInput;
  }
}
