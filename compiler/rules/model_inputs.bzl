"""Turns tf_library's attributes that say what to read into flags, for one model or for each function."""

load(":compiler_step.bzl", "file_flags", "quote")
load(":model_library.bzl", "as_identifier")

_FUNCTION_KEYS = ["batch_sizes", "cache", "calibration", "config", "external_data", "flags", "graph", "signatures", "weights"]

def check(name, is_right, advice):
    if not is_right:
        fail('tf_library "{}": {}'.format(name, advice))

def _is_saved_model(graph):
    return str(graph).replace(":", "/").split("/")[-1] in ["saved_model.pb", "saved_model.pbtxt"]

def check_graph(name, graph, config):
    """Fails unless the graph is a label, with a config if its format has one.

    Args:
      name: The library's name, for errors.
      graph: The attribute.
      config: The attribute, or None.
    """
    check(name, type(graph) in ["string", "Label"], "graph must be one label")
    is_text = str(graph).lower().endswith((".mlir", ".mlirbc", ".jax", ".hlo", ".onnx", ".tflite"))
    check(name, not (is_text and config), "this graph has its own interface: remove config")
    check(name, config or not str(graph).lower().endswith((".pb", ".pbtxt")), "a GraphDef needs config, which names its feeds and fetches")

def _list_of(name, attributes, key, item_types, items):
    value = attributes.get(key) or []
    is_right = type(value) in ["list", "tuple"] and all([type(item) in item_types for item in value])
    check(name, is_right, "{} must be a list of {}".format(key, items))
    return list(value)

def _external_data(name, graph, files):
    check(name, type(files) in ["NoneType", "list", "tuple"], "external_data must be a list of labels")
    if files != None:
        return list(files)
    path = str(graph).removeprefix(":")
    if path.startswith(("//", "@")):
        return []
    if _is_saved_model(graph):
        return native.glob([path.rpartition("saved_model.")[0] + "variables/*"], allow_empty = True)
    return native.glob([path + ".data", path + "_data*"], allow_empty = True) if path.lower().endswith(".onnx") else []

def input_flags(name, attributes):
    """Returns the flags that say how to read a graph, and the files that they read.

    Args:
      name: The library's name, for errors.
      attributes: A dictionary with any of _FUNCTION_KEYS.

    Returns:
      A part of a command, and a list of labels, of which some may be None.
    """
    weights = _list_of(name, attributes, "weights", ["string", "Label"], "labels")
    files = {key: attributes.get(key) for key in ["config", "calibration"]}
    words = ["--cache=" + cache for cache in _list_of(name, attributes, "cache", ["string"], "strings, such as \"past:present\"")]
    for flag, key, kind, items in [("batch_sizes", "batch_sizes", "int", "integers"), ("signature_def_key", "signatures", "string", "strings")]:
        values = _list_of(name, attributes, key, [kind], items)
        if values:
            words.append("--{}={}".format(flag, ",".join([str(value) for value in values])))
    words += _list_of(name, attributes, "flags", ["string"], "strings")
    flags = [file_flags(files)] + [file_flags({"weights": label}) for label in weights] + [quote(word) for word in words]
    data = _external_data(name, attributes.get("graph"), attributes.get("external_data"))
    return " ".join([flag for flag in flags if flag]), files.values() + weights + data

def function_flags(name, functions, common_config):
    """Returns each --function with the flags that follow it, and the files that they read.

    Args:
      name: The library's name, for errors.
      functions: The attribute, a dictionary from a function's name to a label or a dictionary.
      common_config: The config of those that have none of their own, or None.

    Returns:
      A part of a command, and a list of labels.
    """
    check(name, type(functions) == "dict", "functions must be a dictionary, from a name to a graph")
    flags, srcs = "", []
    for function, given in functions.items():
        attributes = given if type(given) == "dict" else {"graph": given}
        is_name = type(function) == "string" and function and function == as_identifier(function) and not function[0].isdigit()
        check(name, is_name, "the function {} needs a name that is a C identifier".format(repr(function)))
        for key in attributes:
            check(name, key in _FUNCTION_KEYS, 'the function "{}" has the key {}; the keys are {}'.format(function, repr(key), ", ".join(_FUNCTION_KEYS)))
        graph = attributes.get("graph")
        path = "'$(execpath {})'".format(graph)
        if _is_saved_model(graph):
            path = '"$$(dirname {})"'.format(path)
        else:
            check_graph(name, graph, attributes.get("config") or common_config)
        own_flags, own_srcs = input_flags(name, attributes)
        flags += " --function={}:{} {}".format(function, path, own_flags)
        srcs += [graph] + own_srcs
    return flags, srcs
