#include <filesystem>

#include "base/error.h"
#include "base/text_file.h"
#include "device/description.h"
#include "device/product.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

constexpr size_t kFileLimitMib = 4;

bool looks_like_json(std::string_view text) {
  text = trimmed(text);
  if (!text.starts_with('[')) return text.starts_with('{');
  // A pasted terminal session may also open with a bracket: "[me@login ~]$ rocminfo".
  return trimmed(text.substr(1)).starts_with('{') || text.find("Agent ") == std::string_view::npos;
}

std::vector<DeviceDescription> read_device_file(const std::string& path) {
  try {
    const std::string text = read_text_file(path, kFileLimitMib);
    return looks_like_json(text) ? devices_from_json(text) : devices_from_rocminfo(text);
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

[[noreturn]] void throw_unknown(std::string_view argument) {
  std::vector<std::string> known;
  for (const Product& product : all_products()) known.push_back(short_name(product));
  for (const Processor& processor : all_processors()) known.emplace_back(processor.name);
  throw Error("unknown device {:?}: it is not a processor, a product or a file; the nearest name is {}", argument,
              nearest_name(plain_name(argument), known));
}

enum class Form : u8 { kJson, kProduct, kFile, kTargetId };

// A name wins over a file of that name, so that a build folder called gfx90a changes nothing.
Form form_of(std::string_view argument) {
  if (looks_like_json(argument)) return Form::kJson;
  if (find_product(argument)) return Form::kProduct;
  const std::string name = plain_name(argument);
  if (find_processor(name.substr(0, name.find(':')))) return Form::kTargetId;
  std::error_code ignored;
  const bool is_path = std::filesystem::exists(argument, ignored) || name.find_first_of("/.") != std::string::npos;
  return is_path ? Form::kFile : Form::kTargetId;
}

}  // namespace

bool names_device_file(std::string_view argument) { return form_of(argument) == Form::kFile; }

std::vector<DeviceDescription> find_devices(std::string_view argument) {
  const Form form = form_of(argument);
  if (form == Form::kJson) return devices_from_json(argument);
  if (form == Form::kProduct) return {describe(*find_product(argument))};
  if (form == Form::kFile) return read_device_file(std::string(argument));
  const std::string name = plain_name(argument);
  if (!name.starts_with("gfx") && !name.starts_with("amdgcn-")) throw_unknown(argument);
  return {normalised({.arch = parse_target_id(name)})};
}

std::vector<DeviceDescription> find_all_devices(std::span<const std::string> arguments) {
  std::vector<DeviceDescription> devices;
  for (const std::string& argument : arguments)
    for (DeviceDescription& device : find_devices(argument)) devices.push_back(std::move(device));
  return devices;
}

}  // namespace wavetank
