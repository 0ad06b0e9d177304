// Runs snippets that are written once, as translation.h says, on many targets.
#pragma once

#include "snippet.h"

namespace wavetank::test {

using Targets = std::vector<std::string>;

// For what depends on encodings and wave sizes, but not on which opcodes there are. Each target starts the assembler.
Targets some_targets_between(Gfx first = Gfx::k8, Gfx last = Gfx::k1250);
Targets with_lanes(u32 lanes, Targets targets);

// As `run_snippets`, but in one kernel, which is far quicker to build. It takes s15 to tell them apart.
void run_together(const std::vector<Snippet>& snippets, const std::string& target);

// Each runs on those of the targets that have its instructions. One that runs on none fails the test.
void run_translated(const std::vector<Snippet>& snippets, const Targets& targets = targets_between());
// In a wave of 32 lanes, what `result` says of the other lanes and of their bits in VCC and EXEC is ignored.
void run_translated_cases(std::initializer_list<Case> cases, const Targets& targets = targets_between());

}  // namespace wavetank::test
