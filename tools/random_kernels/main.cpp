// Writes random kernels, builds each for the host and for GPUs, and compares the results bit for bit.
#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/output_file.h"
#include "generator.h"
#include "launch/argument_list.h"
#include "trial.h"

namespace wavetank::random_kernels {
namespace {

constexpr std::string_view kUsage = R"(Usage: random_kernels [OPTION]...        try new kernels
       random_kernels [--shrink] FILE    try one that failed again

  --seed N      the first kernel (default: 0)
  --count N     how many kernels (default: 16)
  --target T    such as gfx942, "gfx1100 wave64" or "gfx1200 true16"; any number of times (default: all)
  --share N     build each kernel for only N of the targets, which take turns
  --flag FLAG   pass it to the compiler for GPUs
  --keep DIR    where failing kernels are saved (default: failed-kernels)
  --cache DIR   keep what is compiled there, and use it again
  --print       print the kernels, and do nothing else
  --shrink      delete the statements of FILE that the failure does not need, and save the rest beside it
)";

// Starting a compiler costs as much as a few kernels do.
constexpr u64 kKernelsInFile = 16;

struct Options {
  u64 seed = 0, count = kKernelsInFile, share = 0;
  std::vector<std::string> targets, flags;
  std::string keep = "failed-kernels", cache, file;
  bool print = false, shrink = false;
};

u64 number_in(const char* text) {
  const std::vector<u64> numbers = parse_extents(text, "an option");
  if (numbers.size() != 1) throw Error("'{}' is not one number", text);
  return numbers.front();
}

Options read_options(int argc, char** argv) {
  constexpr option kOptions[] = {
      {"seed", required_argument, nullptr, 's'},   {"count", required_argument, nullptr, 'c'},
      {"target", required_argument, nullptr, 't'}, {"share", required_argument, nullptr, 'n'},
      {"flag", required_argument, nullptr, 'f'},   {"keep", required_argument, nullptr, 'k'},
      {"cache", required_argument, nullptr, 'a'},  {"print", no_argument, nullptr, 'p'},
      {"shrink", no_argument, nullptr, 'r'},       {}};
  Options options;
  for (int letter = 0; (letter = getopt_long(argc, argv, "", kOptions, nullptr)) != -1;) {
    if (letter == '?') throw Error("{}", kUsage);
    if (letter == 's') options.seed = number_in(optarg);
    if (letter == 'c') options.count = number_in(optarg);
    if (letter == 'n') options.share = number_in(optarg);
    if (letter == 't') options.targets.emplace_back(optarg);
    if (letter == 'f') options.flags.emplace_back(optarg);
    if (letter == 'k') options.keep = optarg;
    if (letter == 'a') options.cache = optarg;
    if (letter == 'p') options.print = true;
    if (letter == 'r') options.shrink = true;
  }
  if (optind < argc) options.file = argv[optind++];
  if (optind < argc || (options.shrink && options.file.empty())) throw Error("{}", kUsage);
  if (options.targets.empty()) options.targets = all_targets();
  if (options.share == 0 || options.share > options.targets.size()) options.share = options.targets.size();
  return options;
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
    const Options options = read_options(argc, argv);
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
