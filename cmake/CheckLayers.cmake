# cmake -DSOURCE=<folder> -DLAYERS=<list> -P CheckLayers.cmake
# Fails if a file includes one from a later layer. Linking alone would not notice a header that needs no library.
file(GLOB folders LIST_DIRECTORIES true RELATIVE ${SOURCE} ${SOURCE}/*)
list(REMOVE_ITEM folders CMakeLists.txt ${LAYERS})
foreach(folder IN LISTS folders)
  message(SEND_ERROR "${SOURCE}/${folder} is not in the list of layers")
endforeach()

set(later ${LAYERS})
foreach(layer IN LISTS LAYERS)
  list(POP_FRONT later)
  string(JOIN | names [.][.] ${later})
  file(GLOB_RECURSE files ${SOURCE}/${layer}/*.cpp ${SOURCE}/${layer}/*.h)
  foreach(file IN LISTS files)
    file(STRINGS ${file} lines REGEX "^# *include *[\"<](${names})/")
    list(FILTER lines EXCLUDE REGEX "<hsa/") # The standard's headers, not our layer.
    foreach(line IN LISTS lines)
      message(SEND_ERROR "${file} may include only from ${layer} and the layers above it: ${line}")
    endforeach()
  endforeach()
endforeach()
