// Takes one measurement of the device that it runs on. scripts/bench runs them all, and README.md gives the method.
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "base/error.h"
#include "device.h"
#include "host.h"
#include "problem.h"

namespace wavetank::bench {
namespace {

// The least time that some work has taken, in seconds. Other processes can only add time, so the least is steadiest.
struct BestTime {
  double wall = std::numeric_limits<double>::infinity();
  double cpu = wall;  // Of all threads in the process.

  void measure(auto work) {
    const auto wall_start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    work();
    cpu = std::min(cpu, static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
    wall = std::min(wall, std::chrono::duration<double>(std::chrono::steady_clock::now() - wall_start).count());
  }
};

std::vector<Benchmark> named(std::string_view part) {
  std::vector<Benchmark> found;
  std::string all;
  for (const Benchmark& benchmark : benchmarks()) {
    if (benchmark.name.find(part) != std::string_view::npos) found.push_back(benchmark);
    all += fmt::format(" {}", benchmark.name);
  }
  if (found.empty()) throw Error("no kernel's name contains '{}'; there are{}", part, all);
  return found;
}

void check_results(std::string_view filter) {
  for (const Benchmark& benchmark : named(filter)) {
    Arrays arrays;
    compare_results(benchmark.name, benchmark.make(arrays, Size::kTiny));
    fmt::print("{}: the device and the host agree\n", benchmark.name);
  }
}

void print_ratios(std::string_view filter) {
  struct Row {
    std::string_view name;
    Problem problem;
    BestTime host, device;
  };
  Arrays arrays;
  std::vector<Row> rows;
  for (const Benchmark& benchmark : named(filter)) {
    rows.push_back({benchmark.name, benchmark.make(arrays, Size::kFull)});
    compare_results(benchmark.name, rows.back().problem);
  }
  // Each round visits every kernel, so a busy spell costs each of them one sample and none of them all.
  const int rounds = rows.size() == 1 ? 20 : 5;
  for (int round = 0; round < rounds; ++round) {
    for (Row& row : rows) {
      for (int twice = 0; twice < 2; ++twice)
        row.host.measure([&] { run_on_host(row.problem.kernel, row.problem.items); });
      row.device.measure([&] { run_on_device(row.problem); });
    }
  }

  fmt::print("{:<16}{:>18}{:>11}{:>13}{:>13}\n", "kernel", fmt::format("host ({}) ms", host_vectors()), "device ms",
             "device/host", "in CPU time");
  double wall_mean = 1, cpu_mean = 1;
  for (const Row& row : rows) {
    const double wall = row.device.wall / row.host.wall, cpu = row.device.cpu / row.host.cpu;
    fmt::print("{:<16}{:>18.2f}{:>11.2f}{:>13.2f}{:>13.2f}\n", row.name, row.host.wall * 1e3, row.device.wall * 1e3,
               wall, cpu);
    wall_mean *= std::pow(wall, 1.0 / rows.size());
    cpu_mean *= std::pow(cpu, 1.0 / rows.size());
  }
  fmt::print("{:<45}{:>13.2f}{:>13.2f}\n", "geometric mean", wall_mean, cpu_mean);
}

BestTime device_time(const Benchmark& benchmark, int rounds) {
  Arrays arrays;
  const Problem problem = benchmark.make(arrays, Size::kFull);
  compare_results(benchmark.name, problem);
  BestTime time;
  for (int round = 0; round < rounds; ++round) time.measure([&] { run_on_device(problem); });
  return time;
}

// The thread count and the checkers are fixed when a process starts, so the script compares these lines between
// processes.
void print_compute_times(std::string_view filter) {
  for (const Benchmark& benchmark : named(filter))
    if (benchmark.compute_bound) fmt::print("{} {:.3f}\n", benchmark.name, device_time(benchmark, 20).wall * 1e3);
}

void print_cpu_times(std::string_view filter) {
  for (const Benchmark& benchmark : named(filter))
    fmt::print("{} {:.3f}\n", benchmark.name, device_time(benchmark, 2).cpu * 1e3);
}

void print_overheads(std::string_view /*filter*/) {
  constexpr int kLaunches = 1000;
  BestTime queued, synchronised, idle;
  for (int round = 0; round < 10; ++round) {
    queued.measure([] {
      for (int i = 0; i < kLaunches; ++i) launch_empty_kernel();
      finish();
    });
    synchronised.measure([] {
      for (int i = 0; i < kLaunches; ++i) {
        launch_empty_kernel();
        finish();
      }
    });
  }
  idle.measure([] { std::this_thread::sleep_for(std::chrono::milliseconds(500)); });
  fmt::print("empty launch, back to back       {:>8.2f} µs\n", queued.wall / kLaunches * 1e6);
  fmt::print("empty launch, then synchronise   {:>8.2f} µs\n", synchronised.wall / kLaunches * 1e6);
  fmt::print("CPU use while idle               {:>8.2f} %\n", idle.cpu / idle.wall * 100);
}

double status_megabytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) / 1024;
  throw Error("/proc/self/status has no line for {}", key);
}

// Resident memory in megabytes, by the file that it maps.
struct Resident {
  double hip = 0, other_files = 0, no_file = 0;
};

Resident resident_memory() {
  Resident resident;
  double* owner = &resident.no_file;
  std::ifstream mappings("/proc/self/smaps");
  for (std::string line; std::getline(mappings, line);) {
    const auto has = [&](std::string_view part) { return line.find(part) != std::string::npos; };
    if (line.starts_with("Rss:")) *owner += std::stod(line.substr(4)) / 1024;
    if (line.find(':') < line.find('-')) continue;  // Only the first line of a mapping starts with a range.
    // HIP compiles its own kernels at start-up, with an LLVM of its own.
    const bool is_hip = has("/libamdhip64") || has("/libamd_comgr") || has("/libLLVM-15");
    owner = is_hip ? &resident.hip : has("/") ? &resident.other_files : &resident.no_file;
  }
  return resident;
}

// The program allocates four bytes, so all that this prints belongs to HIP or to the runtime under it.
void print_memory(std::string_view /*filter*/) {
  Arrays arrays;
  unsigned& finished = arrays.add<unsigned>(1)[0];
  launch_empty_kernel();
  finish();
  const Resident resident = resident_memory();
  fmt::print("resident: HIP's libraries        {:>8.1f} MB\n", resident.hip);
  fmt::print("resident: all other libraries    {:>8.1f} MB\n", resident.other_files);
  fmt::print("resident: heap and stacks        {:>8.1f} MB\n", resident.no_file);

  std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
  const double before = status_megabytes("VmRSS:");
  for (const unsigned blocks : {1u, 1u << 18}) {
    finished = 0;
    launch_hungry_kernel(blocks, &finished);
    finish();
    if (finished != blocks) throw Error("{} of {} workgroups finished", finished, blocks);
    fmt::print("{:<33}{:>8.1f} MB\n", fmt::format("peak added by a grid of {}", blocks),
               status_megabytes("VmHWM:") - before);
  }
}

constexpr struct {
  std::string_view name;
  void (*run)(std::string_view filter);
} kMeasurements[] = {
    {"check", check_results},       {"ratios", print_ratios},       {"compute-times", print_compute_times},
    {"cpu-times", print_cpu_times}, {"overheads", print_overheads}, {"memory", print_memory}};

void run(std::span<char*> arguments) {
  for (const auto& measurement : kMeasurements)
    if (!arguments.empty() && arguments.size() <= 2 && arguments[0] == measurement.name)
      return measurement.run(arguments.size() == 2 ? arguments[1] : "");
  throw Error("usage: wavetank run -- wavetank_bench check|ratios|compute-times|cpu-times|overheads|memory [KERNEL]");
}

}  // namespace
}  // namespace wavetank::bench

int main(int argc, char** argv) try {
  wavetank::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "wavetank_bench: %s\n", error.what());
  return 1;
}
