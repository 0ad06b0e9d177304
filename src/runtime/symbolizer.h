#pragma once

#include <map>
#include <memory>

#include "check/host_stack.h"
#include "exec/fault.h"
#include "runtime/finding.h"
#include "runtime/loaded_code.h"
#include "runtime/source_text.h"

namespace wavetank {

constexpr const char* kHowToGetLines = "For source lines, build with -g or -gline-tables-only.";

// Names places in loaded code and in the host's. It reads each file's symbols, debug information and text once.
// Not for two threads at once.
class Symbolizer {
 public:
  // Compilers give some instructions no line, or only the function's first, such as those at the top of a loop.
  enum class Line : u8 { kExact, kOrNext };

  explicit Symbolizer(const CodeRegistry& code);
  ~Symbolizer();

  Place place_of(const WavePosition& wave, Line line);
  // A finding with its kernel and its place filled in.
  Finding finding_at(const WavePosition& wave, Line line);

  // The program's own part of the stack. Without debug information, a frame's file is its binary and an offset.
  Frames frames_of(const HostStack& stack);

 private:
  struct Tables;
  struct HostTables;

  const Tables& tables(const std::shared_ptr<LoadedCode>& code);
  void add_with_text(Frames& frames, std::vector<SourceFrame> found);
  void add_frames(Place& place, const std::shared_ptr<LoadedCode>& code, u64 pc);
  void add_host_frames(Frames& frames, u64 return_address);

  const CodeRegistry& code_;
  std::map<std::shared_ptr<LoadedCode>, std::unique_ptr<Tables>> tables_;
  std::map<std::string, std::unique_ptr<HostTables>> host_tables_;  // By path. Null if the file cannot be read.
  std::map<std::string, SourceText> sources_;                       // By path.
};

}  // namespace wavetank
