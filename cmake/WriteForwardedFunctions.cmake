# Lists the functions that LIBRARY exports in OUTPUT, for src/hsa/front/front.cpp, which defines two of them itself.
execute_process(COMMAND ${NM} --dynamic --defined-only ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " hsa_[a-z0-9_]+" names "${symbols}")
list(TRANSFORM names STRIP)
list(REMOVE_ITEM names hsa_init hsa_status_string)
list(JOIN names ")\nFORWARD(" calls)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "FORWARD(${calls})\n")
