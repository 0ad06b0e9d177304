#include "cli/command.h"

namespace wavetank {

// Each is defined in the file of its name.

}  // namespace wavetank

int main(int argc, char** argv) {
  using namespace wavetank;
  return run_command_line(argc, argv, {});
}
