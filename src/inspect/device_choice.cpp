#include "inspect/device_choice.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "device/version_override.h"
#include "inspect/compatibility.h"
#include "inspect/selector.h"
#include "inspect/shared_libraries.h"

namespace wavetank {
namespace {

// A library's translation units are built for the same targets as a rule, and reading them all can mean decompressing
// gigabytes. So the first stands for the rest.
void sample_library(const std::string& path, FatBinaryCollector& collector) {
  struct Enough {};
  const auto add = [&](const Image& image) {
    if (image.fat_binary != 0 && image.container != Container::kEmbedded) throw Enough{};
    collector.add(image);
  };
  try {
    read_images({path}, {.image = add, .problem = [](const std::string&) {}});
  } catch (const Enough&) {
    return;
  }
}

std::vector<FatBinary> read_program(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  FatBinaryCollector collector;
  read_images({path},
              {.image = [&](const Image& image) { collector.add(image); }, .problem = [](const std::string&) {}});
  for (const SharedLibrary& library : find_linked_libraries(path).found)
    if (library.registers_images) sample_library(library.path, collector);
  return collector.fat_binaries();
}

// Every device that some image names and that the program's own code, which comes first, fits.
std::vector<DeviceDescription> candidates(const std::vector<FatBinary>& fat_binaries, const DeviceDescription& usual) {
  std::vector<TargetId> targets = {usual.arch};
  for (const FatBinary& fat_binary : fat_binaries) {
    for (const ImageTarget& image : fat_binary.images) {
      for (const Processor& processor : all_processors()) {
        if (!image.id || processor.is_generic() || !fits(*image.id, {&processor})) continue;
        const TargetId target{&processor, image.id->xnack, image.id->sramecc};
        if (std::ranges::count(targets, target) == 0) targets.push_back(target);
      }
    }
  }
  if (const Processor* named = overriding_processor())
    std::erase_if(targets, [&](const TargetId& target) { return target.processor != named; });
  std::vector<DeviceDescription> devices;
  for (const TargetId& target : targets)
    if (DeviceDescription device = as_presented(normalised({.arch = target})); fat_binaries.front().fits(device))
      devices.push_back(std::move(device));
  return devices;
}

}  // namespace

std::string find_on_path(const std::string& program) {
  const char* list = std::getenv("PATH");
  if (program.find('/') != std::string::npos || !list) return program;
  std::istringstream folders(list);
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / program;
    if (access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path)) return path;
  }
  return {};
}

DeviceChoice choose_devices_for(const std::vector<std::string>& command, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute) {
  std::vector<FatBinary> fat_binaries;
  for (auto word = command.begin(); word != command.end() && fat_binaries.empty(); ++word)
    if (const std::string path = find_on_path(*word); access(path.c_str(), X_OK) == 0)
      fat_binaries = read_program(path);
  return choose_devices_for(fat_binaries, std::move(given), usual, can_execute);
}

DeviceChoice choose_devices_for(const std::vector<FatBinary>& fat_binaries, std::vector<DeviceDescription> given,
                                const DeviceDescription& usual,
                                const std::function<bool(const Processor&)>& can_execute) {
  DeviceChoice choice{std::move(given)};
  if (choice.devices.empty() && !fat_binaries.empty()) {
    // The selector takes the earliest of equals.
    std::vector<DeviceDescription> devices, inspect_only;
    for (DeviceDescription& device : candidates(fat_binaries, usual))
      (can_execute(*device.arch.processor) ? devices : inspect_only).push_back(std::move(device));
    devices.insert(devices.end(), inspect_only.begin(), inspect_only.end());
    if (const auto selected = select_device(ImageRegistry(fat_binaries), devices).selected)
      choice.devices = {devices[*selected]};
  }
  if (choice.devices.empty()) choice.devices = {usual};

  for (DeviceDescription& device : choice.devices) {
    device = as_runnable(std::move(device));
    if (fat_binaries.empty()) continue;
    for (std::string& problem : check_compatibility(fat_binaries, as_presented(device)).problems)
      if (std::ranges::count(choice.problems, problem) == 0) choice.problems.push_back(std::move(problem));
  }
  return choice;
}

}  // namespace wavetank
