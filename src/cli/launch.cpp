#include <algorithm>
#include <limits>

#include "base/error.h"
#include "cli/run.h"
#include "cli/terminal.h"
#include "device/version_override.h"
#include "launch/argument_list.h"
#include "launch/kernel_search.h"
#include "runtime/loaded_code.h"

namespace wavetank {
namespace {

struct LaunchOptions {
  std::string file, kernel, grid, block;
  std::vector<std::string> arguments;
  std::optional<u32> lds_bytes, stack_bytes;
};

Dim3 parse_size(const std::string& text, std::string_view option) {
  const std::vector<u64> extents = parse_extents(text, option);
  Dim3 size{1, 1, 1};
  if (extents.size() > size.size() || std::ranges::min(extents) == 0 ||
      std::ranges::max(extents) > std::numeric_limits<u32>::max()) {
    throw Error("{} is '{}', but must be one to three numbers from 1 to {}", option, text,
                std::numeric_limits<u32>::max());
  }
  std::ranges::copy(extents, size.begin());
  return size;
}

// All that can be refused is refused while the device is chosen, before a report can replace an earlier one.
class KernelJob {
 public:
  explicit KernelJob(const LaunchOptions& options)
      : options_(options),
        shape_{parse_size(options.grid, "--grid"), parse_size(options.block, "--block"), options.lds_bytes.value_or(0),
               options.stack_bytes.value_or(LaunchShape::kUsualStackBytes)},
        kernel_(find_kernel(options.file, options.kernel)) {}

  DeviceChoice prepare(std::vector<DeviceDescription> given) {
    if (!kernel_.problem.empty()) print_message(kernel_.problem);
    if (given.size() > 1) throw Error("a kernel runs on one GPU, but --device gives {}", given.size());
    DeviceChoice choice =
        choose_devices_for(std::vector{kernel_.fat_binary()}, std::move(given), default_device(), can_execute);
    image_ = kernel_.image_for(as_presented(choice.devices.front()));
    if (image_ == nullptr) throw Error("{}", choice.problems.at(0));

    const CodeObject& object = *image_->code_object;
    check_loadable(object);
    const std::vector<KernelCode> kernels = object.kernels();
    const KernelSignature signature(object, *std::ranges::find(kernels, kernel_.name, &KernelCode::name),
                                    read_metadata(object));
    arguments_.emplace(signature, options_.arguments);
    signature.lay_out(shape_, arguments_->arguments());
    return choice;
  }

  Job::Arrays arrays() const { return {arguments_->files_read(), arguments_->files_written()}; }

  void launch() {
    Launcher launcher(Settings::from_environment());
    launcher.load(image_->bytes);
    arguments_->upload(launcher);
    launcher.launch(kernel_.name, shape_, arguments_->arguments());
    arguments_->write_outputs(launcher);
  }

 private:
  void check_loadable(const CodeObject& object) const {
    try {
      LoadedCode::check_format(object);
    } catch (const Error& error) {
      throw Error("cannot load the code object in {}: {}", image_->location(), error.what());
    }
  }

  const LaunchOptions& options_;
  const LaunchShape shape_;
  const FoundKernel kernel_;
  const Image* image_ = nullptr;
  std::optional<ArgumentList> arguments_;
};

}  // namespace

Command::Action declare_launch(Command& command) {
  using enum Command::Need;
  const auto options = std::make_shared<LaunchOptions>();
  command.option("FILE", "", options->file, "A program, library, object, bundle or code object", kRequired);
  command.option("KERNEL", "", options->kernel, "Its name, mangled or not; parameters and namespaces may be left out",
                 kRequired);
  command.option("--grid", "X[,Y,Z]", options->grid, "Workgroups", kRequired);
  command.option("--block", "X[,Y,Z]", options->block, "Work-items in each workgroup", kRequired);
  command.option(
      "--arg", "VALUE", options->arguments,
      "The next argument: 7, 2.5, f16:2.5, in:FILE, out:FILE:TYPE:SHAPE, inout:FILE, zeros:TYPE:SHAPE, null, "
      "lds:BYTES, value:FILE or a struct such as {i32:7,in:FILE}. Files are .npy arrays");
  command.option("--lds", "BYTES", options->lds_bytes, "Dynamic LDS for each workgroup, as for extern __shared__");
  command.option("--stack", "BYTES", options->stack_bytes,
                 fmt::format("Stack for each work-item, where the compiler could not bound it (default: {})",
                             LaunchShape::kUsualStackBytes));
  return [options, run_job = declare_run_options(command)] {
    KernelJob job(*options);
    return run_job({options->kernel, list_binaries({options->file}),
                    [&](std::vector<DeviceDescription> given) { return job.prepare(std::move(given)); },
                    [&] { job.launch(); }, [&] { return job.arrays(); }});
  };
}

}  // namespace wavetank
