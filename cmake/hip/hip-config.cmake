# find_package(hip). hip::host is for code that only calls the runtime, and hip::device for code with kernels, which
# hipcc must compile.

get_filename_component(_lanewise "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/hip-config-version.cmake")

foreach(_hip hip HIP)
  set(${_hip}_VERSION "${PACKAGE_VERSION}")
  set(${_hip}_INCLUDE_DIR "${_lanewise}/include")
  set(${_hip}_INCLUDE_DIRS "${_lanewise}/include")
  set(${_hip}_LIB_INSTALL_DIR "${_lanewise}/lib")
  set(${_hip}_BIN_INSTALL_DIR "${_lanewise}/bin")
  set(${_hip}_HIPCC_EXECUTABLE "${_lanewise}/bin/hipcc")
  set(${_hip}_HIPCONFIG_EXECUTABLE "${_lanewise}/bin/hipconfig")
  set(${_hip}_LIBRARIES hip::host hip::device)
endforeach()
set(HIP_PLATFORM amd)
set(HIP_COMPILER clang)
set(HIP_RUNTIME rocclr)

if(NOT TARGET hip::host)
  add_library(hip::amdhip64 SHARED IMPORTED)
  set_target_properties(hip::amdhip64 PROPERTIES
    IMPORTED_LOCATION "${_lanewise}/lib/liblanewise.so"
    IMPORTED_SONAME liblanewise.so
    INTERFACE_INCLUDE_DIRECTORIES "${_lanewise}/include"
    INTERFACE_COMPILE_DEFINITIONS __HIP_PLATFORM_AMD__)

  add_library(hip::host INTERFACE IMPORTED)
  set_target_properties(hip::host PROPERTIES INTERFACE_LINK_LIBRARIES hip::amdhip64)

  add_library(hip::device INTERFACE IMPORTED)
  set_target_properties(hip::device PROPERTIES INTERFACE_LINK_LIBRARIES hip::host)
endif()
