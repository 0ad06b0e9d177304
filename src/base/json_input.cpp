#include "base/json_input.h"

namespace wavetank {

// A level is one byte of text and 60 of a document, and the library has no limit of its own.
void check_json_depth(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (is_quoted) {
      if (letter == '\\') ++at;
    } else if (letter == '[' || letter == '{') {
      if (++depth > kDeepestJson) throw Error("the JSON is nested too deeply: the limit is {} levels", kDeepestJson);
    } else if (letter == ']' || letter == '}') {
      --depth;
    }
  }
}

}  // namespace wavetank
