# The wheel puts this in share/cmake/kiln, where CMake looks. The installation is in the Python package.
file(GLOB _kiln_configs "${CMAKE_CURRENT_LIST_DIR}/../../../lib*/python3*/*-packages/kiln/prefix/lib/cmake/kiln/kiln-config.cmake")
list(POP_BACK _kiln_configs _kiln_config)
if(_kiln_config)
  include("${_kiln_config}")
else()
  set(kiln_FOUND FALSE)
  set(kiln_NOT_FOUND_MESSAGE "Set CMAKE_PREFIX_PATH to the folder that `python -m kiln --prefix` prints")
endif()
