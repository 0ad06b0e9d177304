// The targets for the small formats. What a reader accepts must survive being written again.
#include "cli/suppressions.h"
#include "device/compiler_flags.h"
#include "inspect/baseline.h"
#include "inspect/gate.h"
#include "inspect/kernel_matching.h"
#include "inspect/selector.h"
#include "launch/npy.h"
#include "targets.h"

namespace wavetank::fuzz {
namespace {

void require_round_trip(auto step, std::string_view property) {
  bool is_same = false;
  require_that(is_accepted([&] { is_same = step(); }) && is_same, property);
}

void read_devices(ByteView input) {
  const std::vector<DeviceDescription> devices = find_devices(file_holding(input.text()));
  // Bytes that are not UTF-8 are replaced on the way out, so the first text may differ from the input.
  const std::string text = devices_to_json(devices);
  require_round_trip([&] { return devices_to_json(devices_from_json(text)) == text; }, "devices read back the same");
  compiler_flags(devices);
  select_device(ImageRegistry(), devices);
  for (const DeviceDescription& device : devices) is_accepted([&] { as_runnable(device); });
}

void read_array(ByteView input) {
  const NpyArray array = read_npy(input);
  const std::string file = npy_header(array.layout) + std::string(array.elements.text());
  const auto reads_back = [&] {
    const NpyArray again = read_npy({file.data(), file.size()});
    return again.layout.dtype == array.layout.dtype && again.layout.shape == array.layout.shape &&
           again.elements.text() == array.elements.text();
  };
  require_round_trip(reads_back, "an array reads back the same");
}

void read_kernels(ByteView input) {
  const Snapshot baseline = read_baseline(file_holding(input.text()));
  const std::string text = baseline_text(baseline);
  require_round_trip([&] { return baseline_text(read_baseline(file_holding(text))) == text; },
                     "a baseline reads back the same");

  const auto middle = baseline.begin() + ptrdiff_t(baseline.size() / 2);
  const Snapshot before(baseline.begin(), middle);
  const Build after{.kernels = {middle, baseline.end()}};
  size_t paired = 0;
  for (const KernelPair& pair : match_kernels(before, after.kernels))
    paired += (pair.before != nullptr) + (pair.after != nullptr);
  require_that(paired == baseline.size(), "every kernel is in one pair");
  check_gate(after, {}, &before);
}

void read_accepted_findings(ByteView input) {
  std::vector<Suppression> suppressions = read_suppressions(file_holding(input.text()));
  const Place place{.stack = {{{"ns::step<float>(float*, int)", "/src/halo.hip", 42}}}, .kernel = "void solve<4>(int)"};
  std::vector<Finding> findings = {{.check = "memory", .kind = "out-of-bounds", .accesses = {place}},
                                   {.kind = "bad-access", .accesses = {place}}};
  suppress(findings, suppressions);
  require_that(!findings.empty() && findings.back().is_fault(), "a fault cannot be suppressed");
}

}  // namespace

bool fuzz_devices(ByteView input) {
  return is_accepted([&] { read_devices(input); });
}

bool fuzz_arrays(ByteView input) {
  return is_accepted([&] { read_array(input); });
}

bool fuzz_baselines(ByteView input) {
  return is_accepted([&] { read_kernels(input); });
}

bool fuzz_suppressions(ByteView input) {
  return is_accepted([&] { read_accepted_findings(input); });
}

}  // namespace wavetank::fuzz
