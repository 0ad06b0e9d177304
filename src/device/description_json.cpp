#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/json_input.h"
#include "device/description.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

using Json = nlohmann::ordered_json;
using Member = JsonMember<Json>;
using Device = DeviceDescription;

struct Key {
  std::string_view name;
  void (*read)(Device&, const Member&);
  Json (*write)(const Device&);  // Null leaves the key out.
};

Json unless_zero(u64 value) { return value != 0 ? Json(value) : Json(); }

template <auto Field, u32 kLeast = 1>
constexpr Key number_key(std::string_view name) {
  using T = std::remove_reference_t<decltype(Device().*Field)>;
  return {name, [](Device& device, const Member& member) { device.*Field = std::max<T>(member.number<T>(), kLeast); },
          [](const Device& device) { return unless_zero(device.*Field); }};
}

template <auto Field>
constexpr Key text_key(std::string_view name) {
  return {name, [](Device& device, const Member& member) { device.*Field = member.text(); },
          [](const Device& device) { return Json(device.*Field); }};
}

void read_arch(Device& device, const Member& member) {
  const std::string text = member.text();
  try {
    device.arch = parse_target_id(text);
  } catch (const Error& error) {
    throw Error("{} is not a target ID: {}", member.key, error.what());
  }
}

void read_aspects(Device& device, const Member& member) {
  if (!member.value.is_array() || !std::ranges::all_of(member.value, &Json::is_string))
    member.throw_expected("an array of strings");
  device.aspects = member.value;
  // An empty member would be filled from the processor, which an empty list does not ask for.
  if (device.aspects.empty()) device.aspects.emplace_back();
}

void read_type(Device& device, const Member& member) {
  const std::optional<DeviceType> type = find_device_type(member.text());
  if (!type) member.throw_expected("gpu, cpu or accelerator");
  device.type = *type;
}

constexpr Key kKeys[] = {
    text_key<&Device::name>("name"),
    {"arch", read_arch,
     [](const Device& device) { return device.arch.processor ? Json(to_string(device.arch)) : Json(); }},
    number_key<&Device::wavefront_size, 0>("wavefront_size"),
    number_key<&Device::num_cu>("num_cu"),
    number_key<&Device::num_chiplets>("num_chiplets"),
    number_key<&Device::max_threads_per_cu>("max_threads_per_cu"),
    number_key<&Device::max_threads_per_block>("max_threads_per_block"),
    number_key<&Device::max_shared_memory_per_block>("max_shared_memory_per_block"),
    number_key<&Device::memory_bytes>("memory_bytes"),
    {"aspects", read_aspects, [](const Device& device) { return Json(device.aspects); }},
    {"type", read_type, [](const Device& device) { return Json(to_string(device.type)); }},
    text_key<&Device::backend>("backend"),
};

const Key& known_key(std::string_view name) {
  const Key* key = std::ranges::find(kKeys, plain_name(name), &Key::name);
  if (key != std::end(kKeys)) return *key;
  throw Error("unknown key {:?}; the nearest is {}", name, nearest_name(name, kKeys, &Key::name));
}

Device read_device(const Json& object) {
  if (!object.is_object()) throw Error("a device description must be a JSON object, not {}", object.type_name());
  Device device;
  for (const auto& [name, value] : object.items()) {
    const Key& key = known_key(name);
    key.read(device, {key.name, value});
  }
  return normalised(std::move(device));
}

Json parse(std::string_view text) {
  // The library takes quadratic time over the items of one array or object.
  constexpr u32 kMostItems = 1024;
  // Of the arrays and objects that are open, by depth.
  std::set<std::string> keys[kDeepestJson + 1];
  u32 items[kDeepestJson + 1] = {};
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    const bool opens = event == Json::parse_event_t::object_start || event == Json::parse_event_t::array_start;
    if ((opens || event == Json::parse_event_t::value) && ++items[depth] > kMostItems)
      throw Error("the JSON has an array or object of more than {} items", kMostItems);
    if (opens) {
      keys[depth + 1].clear();
      items[depth + 1] = 0;
    }
    if (event == Json::parse_event_t::key && !keys[depth].insert(plain_name(value.get<std::string>())).second)
      throw Error("the key {} is given twice", value.dump());
    return true;
  };
  return parse_json<Json>(text, check);
}

}  // namespace

std::string devices_to_json(std::span<const DeviceDescription> devices) {
  Json list = Json::array();
  for (const Device& device : devices) {
    Json& object = list.emplace_back();
    for (const Key& key : kKeys)
      if (Json value = key.write(device); !value.is_null()) object[std::string(key.name)] = std::move(value);
  }
  return list.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<DeviceDescription> devices_from_json(std::string_view text) {
  const Json document = parse(text);
  const Json& list = document.contains("devices") ? document["devices"] : document;
  if (!list.is_array()) return {read_device(list)};
  if (list.empty()) throw Error("the list of devices is empty");

  std::vector<Device> devices;
  for (const Json& object : list) {
    try {
      devices.push_back(read_device(object));
    } catch (const Error& error) {
      throw Error("device {}: {}", devices.size(), error.what());
    }
  }
  return devices;
}

}  // namespace wavetank
