# The build's check that no folder of src/ includes a later one.
function(check included result)
  file(WRITE ${WORK}/low/file.h "#include ${included}\n")
  execute_process(COMMAND ${CMAKE_COMMAND} -DSOURCE=${WORK} "-DLAYERS=lowest;low;high" -P ${SOURCE}/cmake/CheckLayers.cmake
                  RESULT_VARIABLE status ERROR_QUIET)
  if(NOT status EQUAL result)
    message(SEND_ERROR "Including ${included} gave ${status}")
  endif()
endfunction()

check([["lowest/other.h"]] 0)
check([["low/other.h"]] 0)
check([["high/other.h"]] 1)
check([["../high/other.h"]] 1)
check(<high/other.h> 1)
