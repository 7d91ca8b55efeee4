# kiln's runtime from source, under the names that builds written for TensorFlow's use.
cmake_minimum_required(VERSION 3.18...3.31)
project(tf_xla_runtime LANGUAGES C)

add_library(tf_xla_runtime STATIC runtime/batch.c runtime/runtime.c runtime/wire.c)
set_target_properties(tf_xla_runtime PROPERTIES C_STANDARD 11)
target_include_directories(tf_xla_runtime
  PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}"
  INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/../include>")

# Generic is CMake's name for a target with no operating system, and so with no clock or threads.
if(NOT CMAKE_SYSTEM_NAME MATCHES "^Generic")
  file(GLOB profile_sources runtime/profile/*.c)
  target_sources(tf_xla_runtime PRIVATE ${profile_sources})
  target_compile_definitions(tf_xla_runtime PRIVATE _XOPEN_SOURCE=700)
  set_target_properties(tf_xla_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
endif()

if(UNIX)
  target_sources(tf_xla_runtime PRIVATE runtime/thread_pool.c runtime/weights_file.c)
  target_link_libraries(tf_xla_runtime PUBLIC -pthread)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  file(GLOB cuda_sources runtime/cuda/*.c)
  target_sources(tf_xla_runtime PRIVATE ${cuda_sources})
  target_link_libraries(tf_xla_runtime PUBLIC ${CMAKE_DL_LIBS})
endif()

if(NOT WIN32)
  target_link_libraries(tf_xla_runtime PUBLIC m) # Compiled models call it.
endif()
