#pragma once

#include <string>
#include <vector>

#include "binary/input_file.h"
#include "launch/launcher.h"
#include "launch/npy.h"

namespace wavetank {

// The arguments of `wavetank launch`, from their text to the files that they leave. docs/launch.md has the forms.
class ArgumentList {
 public:
  // Reads the input files, and checks that the outputs can be written. Throws an Error that names the argument.
  ArgumentList(const KernelSignature& signature, const std::vector<std::string>& texts);

  // Until `upload`, the arrays' addresses in them are null.
  const std::vector<Argument>& arguments() const { return arguments_; }

  const std::vector<std::string>& files_read() const { return files_read_; }
  std::vector<std::string> files_written() const;

  void upload(Launcher& launcher);
  void write_outputs(const Launcher& launcher) const;

 private:
  struct Array {
    NpyArray npy;  // With no elements if it starts as zeros.
    FileBytes input;
    std::string output;
    size_t argument = 0, offset = 0;  // Where its address goes.
    u64 address = 0;
  };

  Argument parse(std::string_view text, const Parameter* parameter);
  Argument parse_value(std::string_view text, const ScalarType* declared, u32 depth);
  Argument parse_struct(std::string_view members, const ScalarType* declared, u32 depth);
  std::optional<Array> parse_array(std::string_view form, std::string_view rest);
  NpyArray read_array(const std::string& path, FileBytes& file);
  void check_output(const std::string& path) const;

  std::vector<Argument> arguments_;
  std::vector<Array> arrays_;
  std::vector<std::string> files_read_;
};

// "4x8" or "4,8". `what` starts the message of the Error that it may throw.
std::vector<u64> parse_extents(std::string_view text, std::string_view what);

}  // namespace wavetank
