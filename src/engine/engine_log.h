#pragma once

#include <chrono>
#include <string_view>

namespace wavetank {

// Lines on standard error, if the options ask for them.
class EngineLog {
 public:
  explicit EngineLog(bool is_on) : is_on_(is_on) {}

  bool is_on() const { return is_on_; }
  void write(std::string_view line) const;

 private:
  bool is_on_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace wavetank
