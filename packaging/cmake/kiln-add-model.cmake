# kiln_add_model(NAME CPP_CLASS class
#                GRAPH file [CONFIG file] | SAVED_MODEL directory
#                [COMPUTE_TYPE bf16 | COMPUTE_TYPE int8 CALIBRATION file]
#                [PROFILE] [FLAGS flag...] [DEPENDS file...])
#
# Adds the static library NAME, whose header is NAME.h. docs/install.md has the details.
function(kiln_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PROFILE"
    "CPP_CLASS;GRAPH;CONFIG;SAVED_MODEL;COMPUTE_TYPE;CALIBRATION" "FLAGS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_model(${name}): unknown argument ${arg_UNPARSED_ARGUMENTS}. "
      "The keywords are CPP_CLASS, GRAPH, CONFIG, SAVED_MODEL, COMPUTE_TYPE, CALIBRATION, PROFILE, FLAGS and DEPENDS")
  elseif(NOT DEFINED arg_CPP_CLASS)
    message(FATAL_ERROR "kiln_add_model(${name}): CPP_CLASS is required")
  elseif((DEFINED arg_GRAPH AND DEFINED arg_SAVED_MODEL) OR NOT (DEFINED arg_GRAPH OR DEFINED arg_SAVED_MODEL))
    message(FATAL_ERROR "kiln_add_model(${name}): give either GRAPH or SAVED_MODEL")
  elseif(DEFINED arg_SAVED_MODEL AND DEFINED arg_CONFIG)
    message(FATAL_ERROR "kiln_add_model(${name}): a SAVED_MODEL takes no CONFIG; its signature says what to feed and fetch")
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/kiln/models/${name}")
  set(header "${directory}/${name}.h")
  set(objects "${directory}/function.o" "${directory}/metadata.o")
  string(MAKE_C_IDENTIFIER "kiln_${name}_${arg_CPP_CLASS}" entry_point)

  _kiln_target_flags(flags)
  _kiln_model_inputs(input_flags input_files)
  list(APPEND flags ${input_flags} "--cpp_class=${arg_CPP_CLASS}" "--entry_point=${entry_point}"
    "--out_header=${header}" "--out_function_object=${directory}/function.o"
    "--out_metadata_object=${directory}/metadata.o")
  if(DEFINED arg_COMPUTE_TYPE)
    list(APPEND flags "--compute_type=${arg_COMPUTE_TYPE}")
  endif()
  if(arg_PROFILE)
    list(APPEND flags --xla_hlo_profile)
  endif()
  if("${KILN_FLAGS};${arg_FLAGS}" MATCHES "--device[=;]cuda")
    # The compiler would look in the same places, but the file could then be no dependency.
    find_file(KILN_CUDA_LIBDEVICE libdevice.10.bc
      PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /usr/lib/cuda PATH_SUFFIXES nvvm/libdevice
      DOC "NVIDIA's math functions, for models on a GPU" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
    if(KILN_CUDA_LIBDEVICE)
      list(APPEND flags "--cuda_libdevice=${KILN_CUDA_LIBDEVICE}")
      list(APPEND input_files "${KILN_CUDA_LIBDEVICE}")
    else()
      list(APPEND flags --cuda_libdevice=none)
    endif()
  endif()
  list(APPEND flags ${KILN_FLAGS} ${arg_FLAGS})

  # This file changes when the flags or the set of inputs do, which the files' times cannot show.
  file(GENERATE OUTPUT "${directory}/inputs.txt" CONTENT "${flags}\n${input_files}\n")
  add_custom_command(OUTPUT "${header}" ${objects}
    COMMAND kiln::kiln compile ${flags}
    DEPENDS "$<TARGET_FILE:kiln::kiln>" "${directory}/inputs.txt" ${input_files} ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling model ${name}"
    VERBATIM)

  add_library(${name} STATIC "${header}" ${objects})
  set_source_files_properties(${objects} PROPERTIES EXTERNAL_OBJECT TRUE)
  _kiln_language(language)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${directory}>")
  target_link_libraries(${name} PUBLIC kiln::runtime)
endfunction()

# Turns the caller's arg_GRAPH, arg_CONFIG, arg_SAVED_MODEL and arg_CALIBRATION into flags and their files.
function(_kiln_model_inputs flags_out files_out)
  set(flags "")
  set(files "")
  foreach(keyword IN ITEMS GRAPH CONFIG SAVED_MODEL CALIBRATION)
    if(NOT DEFINED arg_${keyword})
      continue()
    endif()
    get_filename_component(path "${arg_${keyword}}" ABSOLUTE)
    string(TOLOWER "${keyword}" flag)
    list(APPEND flags "--${flag}=${path}")
    string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${path}")
    if(keyword STREQUAL "SAVED_MODEL")
      # Saving again may change the names of the shards.
      file(GLOB parts CONFIGURE_DEPENDS "${pattern}/saved_model.pb*" "${pattern}/variables/*")
      list(APPEND files ${parts})
    else()
      list(APPEND files "${path}")
    endif()
    if(path MATCHES "\\.[Oo][Nn][Nn][Xx]$")
      # External data, as exporters name it.
      file(GLOB parts CONFIGURE_DEPENDS "${pattern}.data" "${pattern}_data*")
      list(APPEND files ${parts})
    endif()
  endforeach()
  set(${flags_out} "${flags}" PARENT_SCOPE)
  set(${files_out} "${files}" PARENT_SCOPE)
endfunction()
