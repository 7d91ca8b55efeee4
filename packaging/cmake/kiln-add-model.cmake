# kiln_add_model(NAME CPP_CLASS class
#                [COMPUTE_TYPE type] [WEIGHT_TYPE type] [OUT_WEIGHTS file] [PROFILE]
#                INPUTS [FUNCTION name INPUTS]...)
#
# where INPUTS is [GRAPH file [CONFIG file] | SAVED_MODEL directory] [CALIBRATION file]
#                 [SIGNATURES key...] [BATCH_SIZES size...] [WEIGHTS file...] [CACHE input:output...]
#                 [FLAGS flag...] [DEPENDS file...]
#
# Adds the static library NAME, whose header is NAME.h. docs/install.md has the details.
function(kiln_add_model name)
  set(input_values GRAPH CONFIG SAVED_MODEL CALIBRATION)
  set(input_lists "SIGNATURES;BATCH_SIZES;WEIGHTS;CACHE;FLAGS;DEPENDS") # Unquoted, CACHE would be set()'s own.
  set(own_values CPP_CLASS COMPUTE_TYPE WEIGHT_TYPE OUT_WEIGHTS)
  _kiln_split_at_functions(${ARGN})
  if(function_count EQUAL 0)
    cmake_parse_arguments(PARSE_ARGV 1 arg PROFILE "${own_values};${input_values}" "${input_lists}")
  else()
    cmake_parse_arguments(arg PROFILE "${own_values};${input_values}" "${input_lists}" ${words_0})
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    string(JOIN ", " keywords ${own_values} PROFILE ${input_values} ${input_lists})
    message(FATAL_ERROR "kiln_add_model(${name}): unknown argument ${arg_UNPARSED_ARGUMENTS}. "
      "The keywords are ${keywords} and FUNCTION")
  elseif(NOT DEFINED arg_CPP_CLASS)
    message(FATAL_ERROR "kiln_add_model(${name}): CPP_CLASS is required, before any FUNCTION")
  elseif(function_count EQUAL 0)
    _kiln_check_model("${name}")
  elseif(DEFINED arg_GRAPH OR DEFINED arg_SAVED_MODEL)
    message(FATAL_ERROR "kiln_add_model(${name}): GRAPH and SAVED_MODEL go after their FUNCTION")
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/kiln/models/${name}")
  set(header "${directory}/${name}.h")
  set(objects "${directory}/function.o" "${directory}/metadata.o")
  string(MAKE_C_IDENTIFIER "kiln_${name}_${arg_CPP_CLASS}" entry_point)

  _kiln_target_flags(flags)
  _kiln_model_inputs("" input_flags input_files)
  list(APPEND flags ${input_flags} "--cpp_class=${arg_CPP_CLASS}" "--entry_point=${entry_point}"
    "--out_header=${header}" "--out_function_object=${directory}/function.o"
    "--out_metadata_object=${directory}/metadata.o")
  if(DEFINED arg_COMPUTE_TYPE)
    list(APPEND flags "--compute_type=${arg_COMPUTE_TYPE}")
  endif()
  if(DEFINED arg_WEIGHT_TYPE)
    list(APPEND flags "--weight_type=${arg_WEIGHT_TYPE}")
  endif()
  set(weights_file "")
  if(DEFINED arg_OUT_WEIGHTS)
    get_filename_component(weights_file "${arg_OUT_WEIGHTS}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(weights_directory "${weights_file}" DIRECTORY)
    file(MAKE_DIRECTORY "${weights_directory}")
    list(APPEND flags "--out_weights=${weights_file}")
  endif()
  if(arg_PROFILE)
    list(APPEND flags --xla_hlo_profile)
  endif()
  if("${KILN_FLAGS};${ARGN}" MATCHES "--device[=;]cuda")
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
  # They come last, so that the input flags so far apply to every function.
  if(function_count GREATER 0)
    foreach(number RANGE 1 ${function_count})
      _kiln_append_function("${name}" ${words_${number}})
    endforeach()
  endif()

  # This file changes when the flags or the set of inputs do, which the files' times cannot show.
  file(GENERATE OUTPUT "${directory}/inputs.txt" CONTENT "${flags}\n${input_files}\n")
  add_custom_command(OUTPUT "${header}" ${objects} ${weights_file}
    COMMAND kiln::kiln compile ${flags}
    DEPENDS "$<TARGET_FILE:kiln::kiln>" "${directory}/inputs.txt" ${input_files} ${arg_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling model ${name}"
    VERBATIM)

  add_library(${name} STATIC "${header}" ${objects} ${weights_file})
  set_source_files_properties(${objects} PROPERTIES EXTERNAL_OBJECT TRUE)
  _kiln_language(language)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE ${language})
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${directory}>")
  target_link_libraries(${name} PUBLIC kiln::runtime)
endfunction()

# Sets function_count, words_0 to what comes before the first FUNCTION, and words_N to what follows each.
function(_kiln_split_at_functions)
  set(count 0)
  set(words "")
  foreach(word IN LISTS ARGN)
    if(word STREQUAL "FUNCTION")
      set(words_${count} "${words}" PARENT_SCOPE)
      math(EXPR count "${count} + 1")
      set(words "")
    else()
      list(APPEND words "${word}")
    endif()
  endforeach()
  set(words_${count} "${words}" PARENT_SCOPE)
  set(function_count ${count} PARENT_SCOPE)
endfunction()

function(_kiln_check_model place)
  if((DEFINED arg_GRAPH AND DEFINED arg_SAVED_MODEL) OR NOT (DEFINED arg_GRAPH OR DEFINED arg_SAVED_MODEL))
    message(FATAL_ERROR "kiln_add_model(${place}): give either GRAPH or SAVED_MODEL")
  elseif(DEFINED arg_SAVED_MODEL AND DEFINED arg_CONFIG)
    message(FATAL_ERROR "kiln_add_model(${place}): a SAVED_MODEL takes no CONFIG; its signature says what to feed and fetch")
  endif()
endfunction()

# Adds what follows one FUNCTION to the caller's flags and input_files.
function(_kiln_append_function name)
  cmake_parse_arguments(arg PROFILE "${own_values};${input_values}" "${input_lists}" ${ARGN})
  set(function "${arg_UNPARSED_ARGUMENTS}")
  if(NOT function MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "kiln_add_model(${name}): FUNCTION needs one name, a C identifier, not \"${function}\"")
  endif()
  foreach(keyword IN LISTS own_values ITEMS PROFILE)
    if(keyword IN_LIST ARGN)
      message(FATAL_ERROR "kiln_add_model(${name}): ${keyword} is for the whole model, so it goes before the first FUNCTION")
    endif()
  endforeach()
  _kiln_check_model("${name} FUNCTION ${function}")
  _kiln_model_inputs("${function}" own_flags own_files)
  set(flags ${flags} ${own_flags} ${arg_FLAGS} PARENT_SCOPE)
  set(input_files ${input_files} ${own_files} ${arg_DEPENDS} PARENT_SCOPE)
endfunction()

# The files that the compiler reads when a keyword has this path.
function(_kiln_files_of keyword path files_out)
  string(REGEX REPLACE "([][*?])" "[\\1]" pattern "${path}")
  set(parts "")
  if(keyword STREQUAL "SAVED_MODEL")
    # Saving again may change the names of the shards.
    file(GLOB parts CONFIGURE_DEPENDS "${pattern}/saved_model.pb*" "${pattern}/variables/*")
    set(path "")
  elseif(path MATCHES "\\.[Oo][Nn][Nn][Xx]$")
    # External data, as exporters name it.
    file(GLOB parts CONFIGURE_DEPENDS "${pattern}.data" "${pattern}_data*")
  elseif(keyword STREQUAL "WEIGHTS" AND path MATCHES "\\.json$")
    get_filename_component(folder "${pattern}" DIRECTORY)
    file(GLOB parts CONFIGURE_DEPENDS "${folder}/*.safetensors")
  endif()
  list(PREPEND parts ${path})
  set(${files_out} "${parts}" PARENT_SCOPE)
endfunction()

# Turns the caller's arg_GRAPH and the like into flags and their files. The function's name may be "".
function(_kiln_model_inputs function flags_out files_out)
  set(flags "")
  set(files "")
  foreach(keyword IN ITEMS GRAPH SAVED_MODEL CONFIG CALIBRATION WEIGHTS)
    string(TOLOWER "--${keyword}=" flag)
    if(NOT function STREQUAL "" AND keyword MATCHES "^(GRAPH|SAVED_MODEL)$")
      set(flag "--function=${function}:")
    endif()
    foreach(given IN LISTS arg_${keyword})
      get_filename_component(path "${given}" ABSOLUTE)
      list(APPEND flags "${flag}${path}")
      _kiln_files_of(${keyword} "${path}" parts)
      list(APPEND files ${parts})
    endforeach()
  endforeach()
  foreach(pair IN LISTS arg_CACHE)
    list(APPEND flags "--cache=${pair}")
  endforeach()
  if(DEFINED arg_SIGNATURES)
    string(JOIN "," keys ${arg_SIGNATURES})
    list(APPEND flags "--signature_def_key=${keys}")
  endif()
  if(DEFINED arg_BATCH_SIZES)
    string(JOIN "," sizes ${arg_BATCH_SIZES})
    list(APPEND flags "--batch_sizes=${sizes}")
  endif()
  set(${flags_out} "${flags}" PARENT_SCOPE)
  set(${files_out} "${files}" PARENT_SCOPE)
endfunction()
