// kiln._call: one run of a shared library's function on NumPy arrays.
//
// It does only what is too slow in Python. It takes arrays that fit as they are, and leaves
// _library.py to convert any others, or to say what is wrong with them. It reads arrays through
// __array_struct__, so one build serves every NumPy and, on the stable ABI, every Python.
#define Py_LIMITED_API 0x030A0000  // NOLINT(bugprone-reserved-identifier)
#include <Python.h>
#include <stdbool.h>

// The fields of the tuples that _call.pyi describes.
enum {
  PLAN_RUN,
  PLAN_SET_SIZE,
  PLAN_RESULT_DIM,
  PLAN_FUNCTION,
  PLAN_SIZES,
  PLAN_ARGUMENTS,
  PLAN_RESULTS
};
enum { TENSOR_DTYPE, TENSOR_SHAPE, TENSOR_VARYING, TENSOR_KEPT };

typedef int Run(void *instance, int function, void *const *arguments, void *const *results);
typedef int SetSize(void *instance, const char *name, size_t size);
typedef size_t ResultDim(void *instance, int index, int dimension);

// The start of NumPy's PyArrayInterface.
typedef struct ArrayInterface {
  int two, rank;
  char kind;
  int element_bytes, flags;
  Py_intptr_t *shape, *strides;
  void *data;
} ArrayInterface;

enum { IS_C_CONTIGUOUS = 1 };

static PyObject *ndarray, *empty, *dtype_name, *interface_name, *resize_name, *resize_options;

typedef struct Call {
  PyObject *plan, *arrays;
  void *instance;
  Py_ssize_t argument_count, result_count, size_count;
  void **data;        // Of the arguments, and then the results.
  Py_ssize_t *sizes;  // One more than each, or 0 while no argument has given it.
} Call;

static PyObject *item(PyObject *tuple, Py_ssize_t index) { return PyTuple_GetItem(tuple, index); }

static Py_ssize_t number(PyObject *tuple, Py_ssize_t index) {
  return PyLong_AsSsize_t(item(tuple, index));
}

static void *address(const Call *call, int field) {
  return PyLong_AsVoidPtr(item(call->plan, field));
}

static bool has_shape(Call *call, const ArrayInterface *array, PyObject *tensor) {
  PyObject *shape = item(tensor, TENSOR_SHAPE), *varying = item(tensor, TENSOR_VARYING);
  if (array->rank != PyTuple_Size(shape)) return false;
  for (int d = 0; d < array->rank; d++) {
    const Py_ssize_t size = array->shape[d], bound = number(shape, d);
    const Py_ssize_t slot = varying == Py_None ? -1 : number(varying, d);
    if (slot < 0 ? size != bound : size > bound) return false;
    if (slot < 0) continue;
    if (call->sizes[slot] != 0 && call->sizes[slot] != size + 1) return false;
    call->sizes[slot] = size + 1;
  }
  return true;
}

// These two return whether it fits. They also return false with an exception.
static bool take_argument(Call *call, Py_ssize_t index) {
  PyObject *array = item(call->arrays, index);
  PyObject *tensor = item(item(call->plan, PLAN_ARGUMENTS), index);
  if (array == Py_None) return item(tensor, TENSOR_KEPT) != Py_None;
  if ((PyObject *)Py_TYPE(array) != ndarray) return false;
  PyObject *dtype = PyObject_GetAttr(array, dtype_name);
  bool fits = dtype && PyObject_RichCompareBool(dtype, item(tensor, TENSOR_DTYPE), Py_EQ) == 1;
  Py_XDECREF(dtype);
  PyObject *capsule = fits ? PyObject_GetAttr(array, interface_name) : NULL;
  const ArrayInterface *interface = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
  fits = interface && (interface->flags & IS_C_CONTIGUOUS) && has_shape(call, interface, tensor);
  if (fits) call->data[index] = interface->data;
  Py_XDECREF(capsule);
  return fits;
}

static bool take_arguments(Call *call) {
  if (PyTuple_Size(call->arrays) != call->argument_count) return false;
  for (Py_ssize_t i = 0; i < call->argument_count; i++) {
    if (!take_argument(call, i)) return false;
  }
  for (Py_ssize_t i = 0; i < call->size_count; i++) {
    if (call->sizes[i] == 0) continue;
    const char *name = PyBytes_AsString(item(item(call->plan, PLAN_SIZES), i));
    ((SetSize *)address(call, PLAN_SET_SIZE))(call->instance, name, (size_t)call->sizes[i] - 1);
  }
  return true;
}

// What updates an argument that stays in the instance stays there too, and is None.
static PyObject *new_result(Call *call, Py_ssize_t index) {
  PyObject *tensor = item(item(call->plan, PLAN_RESULTS), index);
  if (item(tensor, TENSOR_KEPT) != Py_None &&
      item(call->arrays, number(tensor, TENSOR_KEPT)) == Py_None) {
    Py_INCREF(Py_None);
    return Py_None;
  }
  PyObject *array = PyObject_CallFunctionObjArgs(empty, item(tensor, TENSOR_SHAPE),
                                                 item(tensor, TENSOR_DTYPE), NULL);
  PyObject *capsule = array ? PyObject_GetAttr(array, interface_name) : NULL;
  const ArrayInterface *interface = capsule ? PyCapsule_GetPointer(capsule, NULL) : NULL;
  if (interface) {
    call->data[call->argument_count + index] = interface->data;
  } else {
    Py_CLEAR(array);
  }
  Py_XDECREF(capsule);
  return array;
}

// The run left its real elements at the array's start. Nothing else has seen the array yet.
static bool shrink_result(const Call *call, Py_ssize_t index, PyObject *array) {
  PyObject *tensor = item(item(call->plan, PLAN_RESULTS), index);
  if (item(tensor, TENSOR_VARYING) == Py_None || array == Py_None) return true;
  const Py_ssize_t rank = PyTuple_Size(item(tensor, TENSOR_SHAPE));
  PyObject *shape = PyTuple_New(rank);
  for (int d = 0; shape && d < rank; d++) {
    PyObject *size = PyLong_FromSize_t(
        ((ResultDim *)address(call, PLAN_RESULT_DIM))(call->instance, (int)index, d));
    if (!size || PyTuple_SetItem(shape, d, size) != 0) Py_CLEAR(shape);
  }
  PyObject *resize = shape ? PyObject_GetAttr(array, resize_name) : NULL;
  PyObject *done = resize ? PyObject_Call(resize, shape, resize_options) : NULL;
  Py_XDECREF(shape);
  Py_XDECREF(resize);
  Py_XDECREF(done);
  return done != NULL;
}

static PyObject *run_into_new_results(Call *call) {
  PyObject *results = PyList_New(call->result_count);
  for (Py_ssize_t i = 0; results && i < call->result_count; i++) {
    PyObject *array = new_result(call, i);
    if (!array || PyList_SetItem(results, i, array) != 0) Py_CLEAR(results);
  }
  if (!results) return NULL;
  Run *entry = (Run *)address(call, PLAN_RUN);
  const int function = (int)number(call->plan, PLAN_FUNCTION);
  PyThreadState *thread = PyEval_SaveThread();
  const int status = entry(call->instance, function, call->data, call->data + call->argument_count);
  PyEval_RestoreThread(thread);
  if (status != 0) {
    Py_DECREF(results);
    return PyLong_FromLong(status);
  }
  for (Py_ssize_t i = 0; results && i < call->result_count; i++) {
    if (!shrink_result(call, i, PyList_GetItem(results, i))) Py_CLEAR(results);
  }
  return results;
}

static PyObject *run(PyObject *module, PyObject *const *operands, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyTuple_Check(operands[0]) || !PyTuple_Check(operands[2]))
    return PyErr_Format(PyExc_TypeError, "run takes a plan, an instance and a tuple of arrays");
  Call call = {.plan = operands[0],
               .instance = PyLong_AsVoidPtr(operands[1]),
               .arrays = operands[2],
               .argument_count = PyTuple_Size(item(operands[0], PLAN_ARGUMENTS)),
               .result_count = PyTuple_Size(item(operands[0], PLAN_RESULTS)),
               .size_count = PyTuple_Size(item(operands[0], PLAN_SIZES))};
  const Py_ssize_t tensors = call.argument_count + call.result_count;
  call.data = PyMem_Calloc((size_t)(tensors + call.size_count), sizeof(void *));
  if (!call.data) return PyErr_NoMemory();
  call.sizes = (Py_ssize_t *)(call.data + tensors);
  PyObject *outcome = NULL;
  if (take_arguments(&call)) {
    outcome = run_into_new_results(&call);
  } else if (!PyErr_Occurred()) {
    Py_INCREF(outcome = Py_None);
  }
  PyMem_Free(call.data);
  return outcome;
}

PyMODINIT_FUNC PyInit__call(void) {
  static PyMethodDef methods[] = {{"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
                                  {0}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kiln._call", .m_size = -1,
                                   .m_methods = methods};
  PyObject *numpy = PyImport_ImportModule("numpy");
  const bool ok = numpy && (ndarray = PyObject_GetAttrString(numpy, "ndarray")) &&
                  (empty = PyObject_GetAttrString(numpy, "empty")) &&
                  (resize_name = PyUnicode_InternFromString("resize")) &&
                  (resize_options = Py_BuildValue("{sO}", "refcheck", Py_False)) &&
                  (dtype_name = PyUnicode_InternFromString("dtype")) &&
                  (interface_name = PyUnicode_InternFromString("__array_struct__"));
  Py_XDECREF(numpy);
  return ok ? PyModule_Create(&definition) : NULL;
}
