# Writes the header OUTPUT with the commit of SOURCE_DIR. The file is touched only when the commit changes.

# `git archive` fills this in (see .gitattributes).
set(commit "$Format:%h$")
if(NOT commit MATCHES "^[0-9a-f]+$")
  set(commit unknown)
  # An archive unpacked inside someone else's repository must not report that repository's commit.
  if(EXISTS ${SOURCE_DIR}/.git)
    execute_process(COMMAND git -C ${SOURCE_DIR} rev-parse --short=12 HEAD
                    OUTPUT_VARIABLE head RESULT_VARIABLE failed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT failed)
      set(commit ${head})
    endif()
  endif()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "#pragma once\n\n#define WAVETANK_COMMIT \"${commit}\"\n")
