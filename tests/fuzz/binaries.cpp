// The targets that read binaries.
#include <sys/mman.h>
#include <unistd.h>

#include "binary/demangle.h"
#include "binary/kernel_descriptor_text.h"
#include "binary/source_lines.h"
#include "inspect/advice.h"
#include "inspect/compatibility.h"
#include "inspect/descriptor_report.h"
#include "inspect/field_setting.h"
#include "inspect/functions.h"
#include "inspect/gate.h"
#include "inspect/occupancy_curve.h"
#include "inspect/selector.h"
#include "inspect/support_census.h"
#include "launch/hidden_arguments.h"
#include "runtime/executable.h"
#include "targets.h"

namespace wavetank::fuzz {
namespace {

void list_kernels(const CodeObject& object) {
  for (const KernelResources& kernel : ResourceReader().read(object)) {
    short_name(kernel.name);
    advise(kernel);
    rank(kernel);
    OccupancyCurve::by_vgprs(kernel).steps();
    OccupancyCurve::by_lds(kernel).steps();
  }
}

void list_functions(const CodeObject& object) {
  const SourceLines lines(object);
  for (const FunctionCode& function : functions_of(object)) lines.frames_at(function.address, function.section);
}

void list_descriptors(const CodeObject& object) {
  for (const DescriptorReport& report : check_descriptors(object))
    assembler_directives(report.descriptor, report.kernel.name);
}

void describe_descriptor(const KernelDescriptor& descriptor) {
  descriptor.errors();
  descriptor.notes();
  assembler_directives(descriptor, "kernel");
  KernelDescriptor copy = descriptor;
  for (const DescriptorField& field : descriptor_fields()) {
    if (!field.generations.has(descriptor.processor().gfx)) continue;
    value_in_words(descriptor, field);
    copy.set_field(field.name, descriptor.field(field));
  }
  require_that(std::ranges::equal(copy.bytes(), descriptor.bytes()), "setting a field to its value changes nothing");
}

void lay_out_arguments(const CodeObject& object, const KernelCode& kernel, const Metadata& metadata) {
  static const HiddenArguments hidden;
  const KernelSignature signature(object, kernel, metadata);
  std::vector<Argument> arguments;
  for (const Parameter& parameter : signature.parameters()) {
    Argument& argument =
        arguments.emplace_back(parameter.kind == Parameter::Kind::kLds ? Argument::lds(4) : Argument());
    argument.bytes.resize(parameter.size);
  }
  LaunchLayout layout = signature.lay_out({}, arguments);
  if (signature.metadata()) hidden.fill(*signature.metadata(), {}, 0, layout);
}

}  // namespace

std::string file_holding(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  require_that(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == ssize_t(bytes.size()),
               "the input can be written to a file");
  return fmt::format("/proc/self/fd/{}", file);
}

// What each inspecting command does with a file.
bool fuzz_containers(ByteView input) {
  // Its members are other files.
  if (input.text().starts_with("!<thin>")) return false;

  bool all_accepted = true;
  Build build;
  FatBinaryCollector collector;
  const auto inspect = [&](const Image& image) {
    const auto attempt = [&](auto step) { all_accepted &= is_accepted(step); };
    collector.add(image);
    attempt([&] { SupportCensus().add(image); });
    if (!image.code_object) return;
    for (const auto list : {list_kernels, list_functions, list_descriptors}) attempt([&] { list(*image.code_object); });
    attempt([&] {
      KernelRecorder recorder({.code_crc = true, .fmas = true, .source = true});
      for (KernelRecord& record : recorder.read(image, [](const std::string&) { return true; })) {
        build.symbols[image.file][image.target].insert(record.symbol);
        build.kernels.push_back(std::move(record));
      }
    });
  };
  read_images({file_holding(input.text())}, {inspect, [&](const std::string&) { all_accepted = false; }});

  static const Limits limits{0, 0, 10, 0, 100, find_all_devices(std::vector<std::string>{"mi250x", "gfx1100"})};
  build.kernels = make_snapshot(std::move(build.kernels));
  build.fat_binaries = collector.fat_binaries();
  check_gate(build, limits, nullptr);
  select_device(ImageRegistry(build.fat_binaries), limits.devices);
  find_coverage(build.fat_binaries);
  return all_accepted;
}

bool fuzz_source_lines(ByteView input) {
  bool has_lines = false;
  is_accepted([&] {
    const ElfFile elf(input);
    const SourceLines lines(elf);
    // An unlinked object's addresses have their section in the upper half.
    for (const u64 address : lines.line_starts())
      has_lines |= !lines.frames_at(u32(address), u16(address >> 32)).empty();
  });
  return has_lines;
}

// The last byte chooses the processor.
bool fuzz_descriptors(ByteView input) {
  if (input.empty()) return false;
  const Processor& processor = all_processors()[input.bytes().back() % all_processors().size()];
  is_accepted([&] { describe_descriptor(KernelDescriptor::from_v2_header(processor, input)); });
  return is_accepted([&] {
    KernelDescriptor descriptor(processor, input);
    // What lies between is an argument of `descriptor --set`.
    if (input.size() > KernelDescriptor::kSize + 1)
      is_accepted([&] {
        FieldSetting(input.text().substr(KernelDescriptor::kSize, input.size() - KernelDescriptor::kSize - 1))
            .apply(descriptor);
      });
    describe_descriptor(descriptor);
  });
}

// All that precedes a launch.
bool fuzz_loader(ByteView input) {
  return is_accepted([&] {
    const CodeObject object(input);
    const Agent agent(1, as_runnable(normalised({.arch = object.target()})));
    MemoryMap memory;
    HandleTable<ExecutableSymbol> symbols(HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL);
    Executable executable(symbols, HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT);
    const std::shared_ptr<LoadedCode> code = executable.load(memory, agent, input);
    executable.freeze();

    const Metadata metadata = read_metadata(object);
    for (const KernelCode& kernel : code->kernels()) {
      code->prepared(kernel);
      lay_out_arguments(object, kernel, metadata);
    }
  });
}

}  // namespace wavetank::fuzz
