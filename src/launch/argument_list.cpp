#include "launch/argument_list.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "base/bits.h"
#include "base/error.h"
#include "base/output_file.h"
#include "device/spelling.h"

namespace wavetank {
namespace {

constexpr u32 kMostStructNesting = 16;

// "out:a.npy:f32:4" is the form "out" and the rest. A struct and a bare number have no form.
struct Prefixed {
  explicit Prefixed(std::string_view text) : rest(trimmed(text)) {
    const size_t colon = rest.find(':');
    if (colon == std::string_view::npos || rest.starts_with('{')) return;
    form = plain_name(rest.substr(0, colon));
    rest = trimmed(rest.substr(colon + 1));
  }

  bool is_struct() const { return form.empty() && rest.starts_with('{'); }
  bool is_null() const { return form.empty() && plain_name(rest) == "null"; }
  bool is_array() const { return form == "in" || form == "out" || form == "inout" || form == "zeros"; }
  bool is_number() const { return !is_struct() && !is_null() && !is_array() && form != "value" && form != "lds"; }

  std::string form;
  std::string_view rest;
};

// From the right, as a file's name may hold colons.
std::string_view take_last_field(std::string_view& text) {
  const size_t colon = text.rfind(':');
  const std::string_view field = text.substr(colon + 1);
  text = text.substr(0, colon == std::string_view::npos ? 0 : colon);
  return field;
}

// Takes TYPE:SHAPE from the end of `text`.
NpyLayout take_layout(std::string_view& text, std::string_view usage) {
  const std::string_view shape = take_last_field(text), type = take_last_field(text);
  if (type.empty() || text.empty() == usage.starts_with("out")) throw Error("write it as {}", usage);
  return NpyLayout::of(scalar_type_named(type), parse_extents(shape, "the shape"));
}

void check_elements(const NpyLayout& layout, const ScalarType* declared) {
  const ScalarType* held = layout.scalar;
  // A pointer to bytes is how C points at anything.
  if (held == nullptr || declared == nullptr || declared->size == 1) return;
  if (declared->can_take(*held) || declared->dtype == held->dtype) return;
  throw Error("the array holds {}, but the kernel takes {}", held->name, declared->name);
}

Argument argument_of(std::string bytes, u64 alignment) {
  Argument argument;
  argument.bytes = std::move(bytes);
  argument.alignment = alignment;
  return argument;
}

u64 parse_count(std::string_view text, std::string_view what) {
  text = trimmed(text);
  u64 count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) throw Error("{} has '{}' where a whole number belongs", what, text);
  return count;
}

}  // namespace

std::vector<u64> parse_extents(std::string_view text, std::string_view what) {
  std::vector<u64> extents;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(",xX", start), text.size());
    const std::string_view extent = trimmed(text.substr(start, end - start));
    // In "1,024" and "0x10" the mark does not part axes.
    const bool is_hexadecimal = start == 0 && extent == "0" && end != text.size() && text[end] != ',';
    if (is_hexadecimal || (extent.size() > 1 && extent.starts_with('0'))) {
      throw Error("{} is '{}'; write each length in plain decimal, as in 1024 or 32,32", what, text);
    }
    if (extents.size() == kMostNpyDimensions) throw Error("{} has more than {} axes", what, kMostNpyDimensions);
    extents.push_back(parse_count(extent, what));
    start = end + 1;
  }
  return extents;
}

ArgumentList::ArgumentList(const KernelSignature& signature, const std::vector<std::string>& texts) {
  signature.check_count(texts.size());
  for (const std::string& text : texts) {
    const size_t index = arguments_.size();
    try {
      arguments_.push_back(parse(text, signature.metadata() ? &signature.parameters()[index] : nullptr));
    } catch (const Error& error) {
      signature.refuse(fmt::format("argument {} ({}): {}", index + 1, text, error.what()));
    }
  }
}

Argument ArgumentList::parse(std::string_view text, const Parameter* parameter) {
  const Prefixed given(text);
  if (given.form == "lds") {
    const u64 size = parse_count(given.rest, "it");
    return Argument::lds(std::min<u64>(size, std::numeric_limits<u32>::max()));
  }
  if (parameter == nullptr) return parse_value(text, nullptr, 0);
  if (parameter->kind == Parameter::Kind::kLds) throw Error("the parameter points to LDS; write lds:BYTES");

  const bool is_pointer = parameter->kind == Parameter::Kind::kPointer;
  if (is_pointer && (given.is_number() || given.form == "value")) {
    throw Error("the parameter is a pointer; write in:FILE, out:FILE:TYPE:SHAPE, inout:FILE, zeros:TYPE:SHAPE or null");
  }
  if (!is_pointer && (given.is_array() || given.is_null())) {
    throw Error("the parameter is not a pointer; a struct that holds one is written as {{{},...}}", text);
  }
  const ScalarType* declared = parameter->scalar;
  if (given.is_number() && given.form.empty() && declared == nullptr) {
    declared = guess_scalar_type(given.rest, parameter->size);
  }
  Argument argument = parse_value(text, declared, 0);
  // A vector of three takes the room of four.
  if (!is_pointer && declared != nullptr && argument.bytes.size() == size_t{3} * declared->size &&
      parameter->size == 4 * declared->size && parameter->type.find('3') != std::string::npos) {
    argument.bytes.resize(parameter->size);
  }
  return argument;
}

Argument ArgumentList::parse_value(std::string_view text, const ScalarType* declared, u32 depth) {
  const Prefixed given(text);
  if (given.is_null()) return u64{0};
  if (given.is_struct()) {
    if (!given.rest.ends_with('}')) throw Error("a struct must end with }}");
    return parse_struct(given.rest.substr(1, given.rest.size() - 2), declared, depth + 1);
  }
  if (std::optional<Array> array = parse_array(given.form, given.rest)) {
    check_elements(array->npy.layout, declared);
    array->argument = arguments_.size();
    arrays_.push_back(std::move(*array));
    return u64{0};
  }
  if (given.form == "value") {
    FileBytes file;
    const NpyArray array = read_array(std::string(given.rest), file);
    check_elements(array.layout, declared);
    return argument_of(std::string(array.elements.text()), array.layout.scalar ? array.layout.scalar->size : 1);
  }

  if (given.form.empty() && declared == nullptr) {
    throw Error("the type of '{}' is not known; write it as in i32:7 or f32:2.5, and a struct as {{i32:7,f32:2.5}}",
                given.rest);
  }
  const ScalarType& type = given.form.empty() ? *declared : scalar_type_named(given.form);
  if (declared != nullptr && !declared->can_take(type)) {
    throw Error("it is {}, but the kernel takes {}", type.name, declared->name);
  }
  return argument_of(type.parse(given.rest), type.size);
}

// Lays the members out as C does.
Argument ArgumentList::parse_struct(std::string_view members, const ScalarType* declared, u32 depth) {
  if (depth > kMostStructNesting) throw Error("structs are nested more than {} deep", kMostStructNesting);
  // An empty struct takes a byte.
  if (trimmed(members).empty()) return u8{0};
  Argument whole;
  for (size_t start = 0, end = 0; start <= members.size(); start = ++end) {
    for (i64 open = 0; end < members.size() && (open != 0 || members[end] != ','); ++end) {
      open += members[end] == '{' ? 1 : members[end] == '}' ? -1 : 0;
    }
    const size_t first_array = arrays_.size();
    const Argument member = parse_value(members.substr(start, end - start), declared, depth);
    whole.bytes.resize(round_up(whole.bytes.size(), member.alignment));
    for (size_t index = first_array; index < arrays_.size(); ++index) arrays_[index].offset += whole.bytes.size();
    whole.bytes += member.bytes;
    whole.alignment = std::max(whole.alignment, member.alignment);
  }
  whole.bytes.resize(round_up(whole.bytes.size(), whole.alignment));
  return whole;
}

std::optional<ArgumentList::Array> ArgumentList::parse_array(std::string_view form, std::string_view rest) {
  Array array;
  if (form == "in") {
    array.npy = read_array(std::string(rest), array.input);
  } else if (form == "inout") {
    constexpr std::string_view kBetween = ".npy:";
    const size_t between = rest.find(kBetween);
    const bool in_place = between == std::string_view::npos;
    array.npy = read_array(std::string(in_place ? rest : rest.substr(0, between + kBetween.size() - 1)), array.input);
    array.output = in_place ? rest : rest.substr(between + kBetween.size());
    check_output(array.output);
  } else if (form == "out") {
    array.npy.layout = take_layout(rest, "out:FILE:TYPE:SHAPE, such as out:y.npy:f32:64x64");
    array.output = rest;
    check_output(array.output);
  } else if (form == "zeros") {
    array.npy.layout = take_layout(rest, "zeros:TYPE:SHAPE, such as zeros:u32:1024");
  } else {
    return std::nullopt;
  }
  static_cast<void>(array.npy.layout.bytes());  // It refuses a shape that is too large to count.
  return array;
}

NpyArray ArgumentList::read_array(const std::string& path, FileBytes& file) {
  files_read_.push_back(path);
  try {
    file = map_file(path);
    return read_npy(file.bytes);
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", path, error.what());
  }
}

void ArgumentList::check_output(const std::string& path) const {
  if (path.empty()) throw Error("it names no file to write");
  check_writable(path);
  if (is_stream(path)) return;
  for (const Array& earlier : arrays_) {
    if (!earlier.output.empty() && !is_stream(earlier.output) &&
        destination_of(earlier.output) == destination_of(path)) {
      throw Error("argument {} writes the same file", earlier.argument + 1);
    }
  }
}

std::vector<std::string> ArgumentList::files_written() const {
  std::vector<std::string> paths;
  for (const Array& array : arrays_)
    if (!array.output.empty()) paths.push_back(array.output);
  return paths;
}

void ArgumentList::upload(Launcher& launcher) {
  for (Array& array : arrays_) {
    array.address = launcher.allocate(array.npy.layout.bytes());
    launcher.write(array.address, array.npy.elements.data(), array.npy.elements.size());
    std::memcpy(arguments_[array.argument].bytes.data() + array.offset, &array.address, sizeof array.address);
  }
}

void ArgumentList::write_outputs(const Launcher& launcher) const {
  for (const Array& array : arrays_) {
    if (array.output.empty()) continue;
    std::string contents = npy_header(array.npy.layout);
    const u64 header_bytes = contents.size(), bytes = array.npy.layout.bytes();
    contents.resize(header_bytes + bytes);
    launcher.read(array.address, contents.data() + header_bytes, bytes);
    write_file(array.output, contents);
  }
}

}  // namespace wavetank
