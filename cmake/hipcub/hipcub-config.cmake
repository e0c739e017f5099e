# find_package(hipcub). hipcc finds its headers by itself.

include("${CMAKE_CURRENT_LIST_DIR}/../hip/hip-config.cmake")
if(NOT TARGET hip::hipcub)
  add_library(hip::hipcub INTERFACE IMPORTED)
endif()
