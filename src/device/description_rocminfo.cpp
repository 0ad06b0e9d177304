// rocminfo prints "Agent N", then indented "Label: value" lines. Labels repeat: "Name" is first the agent's and later
// each ISA's, and every pool has a "Segment" and a "Size". Indentation is ignored, since pasting often loses it.

#include <charconv>
#include <utility>

#include "base/error.h"
#include "device/description.h"
#include "device/product.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

struct Line {
  size_t number;
  std::string label;  // As a plain name.
  std::string_view value;
};

std::vector<std::vector<Line>> split_into_agents(std::string_view text) {
  std::vector<std::vector<Line>> agents;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
    const size_t colon = line.find(':');
    std::string label = plain_name(line.substr(0, colon));
    if (colon == std::string_view::npos) {
      if (label.starts_with("agent")) agents.emplace_back();
    } else if (!agents.empty()) {
      agents.back().push_back({number, std::move(label), trimmed(line.substr(colon + 1))});
    }
  }
  return agents;
}

// "64(0x40) KB" gives 64.
u32 leading_number(const Line& line) {
  u32 number = 0;
  if (std::from_chars(line.value.data(), line.value.data() + line.value.size(), number).ec != std::errc())
    throw Error("line {}: expected a number, but found {:?}", line.number, line.value);
  return number;
}

bool is_gpu(const std::vector<Line>& agent) {
  for (const Line& line : agent)
    if (line.label == "devicetype") return find_device_type(line.value) == DeviceType::kGpu;
  return false;
}

// The first ISA is the device's own; newer runtimes list the generic one after it.
TargetId read_target(const std::vector<Line>& agent) {
  for (const Line& line : agent)
    if (line.label == "name" && plain_name(line.value).starts_with("amdgcn-")) return parse_target_id(line.value);
  throw Error("line {}: this GPU has no ISA name; is the output cut short?", agent.front().number);
}

DeviceDescription read_gpu(const std::vector<Line>& agent) {
  constexpr std::pair<std::string_view, u32 DeviceDescription::*> kNumbers[] = {
      {"computeunit", &DeviceDescription::num_cu},
      {"wavefrontsize", &DeviceDescription::wavefront_size},
      {"workgroupmaxsize", &DeviceDescription::max_threads_per_block},
      {"maxwork-itempercu", &DeviceDescription::max_threads_per_cu},
  };
  DeviceDescription device{.arch = read_target(agent)};
  std::string segment;
  for (const Line& line : agent) {
    for (const auto& [label, member] : kNumbers)
      if (line.label == label && device.*member == 0) device.*member = leading_number(line);
    if (line.label == "marketingname") device.name = line.value;
    if (line.label == "segment") segment = plain_name(line.value);
    if (line.label != "size") continue;
    if (segment.starts_with("group")) device.max_shared_memory_per_block = leading_number(line) << 10;
    if (segment.starts_with("global") && device.memory_bytes == 0)
      device.memory_bytes = u64{leading_number(line)} << 10;
  }
  if (device.num_cu != 0) device.num_chiplets = likely_chiplets(*device.arch.processor, device.num_cu);
  return normalised(std::move(device));
}

}  // namespace

std::vector<DeviceDescription> devices_from_rocminfo(std::string_view text) {
  const std::vector<std::vector<Line>> agents = split_into_agents(text);
  if (agents.empty()) throw Error("expected a JSON device description, or rocminfo output with its \"Agent\" lines");
  std::vector<DeviceDescription> devices;
  for (const std::vector<Line>& agent : agents)
    if (is_gpu(agent)) devices.push_back(read_gpu(agent));
  if (devices.empty()) throw Error("this rocminfo output lists no GPU");
  return devices;
}

}  // namespace wavetank
