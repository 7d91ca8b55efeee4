// Usage: driver check|threads|captures|profile|time SECONDS MODEL.so...
// Runs each model on the values.bin beside it, and judges the results by the rule beside it. Lines
// that begin with @ are for run.py. It exits at the first failure, after which CUDA may be
// unusable, and when one model has taken SECONDS.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "compare.h"
#include "harness.h"
#include "runtime/cuda.h"
#include "runtime/profile.h"

enum { THREADS = 4, ROUNDS_IN_A_THREAD = 3, PROFILED_RUNS = 10 };

typedef struct Case {
  const KilnModel *model;
  const KilnBytes *printer_data;
  KilnBytes rule, values;  // The values are the feeds, then the results.
} Case;

typedef struct Session {
  const Case *of;
  KilnInstance instance;
  KilnHandle stream;
  void **args, **results;  // On the device.
  KilnHandle graph;        // If not null, it has captured a run.
} Session;

static void require_ok(const Session *session, KilnStatus status) {
  if (status != KILN_OK) require(false, kiln_error_message(&session->instance, status));
}

static void *zeros(size_t count, size_t bytes) {
  void *memory = calloc(count + 1, bytes);
  require(memory != NULL, "out of memory");
  return memory;
}

static KilnBytes read_beside(const char *library, const char *name) {
  char path[4096];
  snprintf(path, sizeof(path), "%.*s/%s", (int)(strrchr(library, '/') - library), library, name);
  FILE *file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0, "cannot open a case's file");
  const size_t size = (size_t)ftell(file);
  void *data = zeros(size, 1);
  require(fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size, "cannot read it");
  fclose(file);
  return (KilnBytes){data, size};
}

static Case load(const char *path) {
  require(strchr(path, '/') != NULL, "a model's path must have its folder");
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) require(false, dlerror());
  return (Case){dlsym(library, "entry_model"), dlsym(library, "entry_hlo_profile_printer_data"),
                read_beside(path, "rule"), read_beside(path, "values.bin")};
}

static void open_session(Session *session, const Case *of) {
  *session = (Session){.of = of};
  KilnInstance *instance = &session->instance;
  require_ok(session, kiln_init(instance, of->model, NULL));
  DRIVER(cuStreamCreate, &session->stream, KILN_CU_STREAM_NON_BLOCKING);
  session->args = (void **)zeros((size_t)kiln_num_args(instance), sizeof(void *));
  session->results = (void **)zeros((size_t)kiln_num_results(instance), sizeof(void *));
  size_t bytes = 0;
  for (int i = 0; i < kiln_num_args(instance); i++) {
    session->args[i] = allocate_on_device(kiln_arg(instance, i)->bytes);
    if ((size_t)i < of->model->functions->feed_count) bytes += kiln_arg(instance, i)->bytes;
  }
  for (int i = 0; i < kiln_num_results(instance); i++) {
    const KilnTensor *result = kiln_result(instance, i);
    session->results[i] =
        result->donor ? session->args[result->donor - 1] : allocate_on_device(result->bytes);
    bytes += result->bytes;
  }
  require(bytes == of->values.size, "the model's tensors do not have the size of its values");
}

static void close_session(Session *session) {
  KilnInstance *instance = &session->instance;
  for (int i = 0; i < kiln_num_args(instance); i++) DRIVER(cuMemFree, (uintptr_t)session->args[i]);
  for (int i = 0; i < kiln_num_results(instance); i++) {
    if (!kiln_result(instance, i)->donor) DRIVER(cuMemFree, (uintptr_t)session->results[i]);
  }
  kiln_destroy(instance);
  DRIVER(cuStreamDestroy, session->stream);
  free((void *)session->args);
  free((void *)session->results);
}

static void run_from_host(void *opaque) {
  Session *session = opaque;
  require_ok(session, kiln_run(&session->instance));
}

static void run_on_device(void *opaque) {
  Session *session = opaque;
  if (session->graph) {
    DRIVER(cuGraphLaunch, session->graph, session->stream);
  } else {
    require_ok(session,
               kiln_cuda_run(&session->instance, session->stream, session->args, session->results));
  }
  DRIVER(cuStreamSynchronize, session->stream);
}

static void copy(Session *session, void *device, void *host, size_t bytes, bool is_upload) {
  if (bytes == 0) return;
  if (is_upload) DRIVER(cuMemcpyHtoDAsync, (uintptr_t)device, host, bytes, session->stream);
  if (!is_upload) DRIVER(cuMemcpyDtoHAsync, host, (uintptr_t)device, bytes, session->stream);
  DRIVER(cuStreamSynchronize, session->stream);
}

static void copy_all(Session *session, bool is_upload) {
  const KilnInstance *instance = &session->instance;
  for (int i = 0; i < kiln_num_results(instance); i++) {
    copy(session, session->results[i], kiln_result_data(instance, i),
         kiln_result(instance, i)->bytes, is_upload);
  }
  for (int i = 0; i < kiln_num_args(instance); i++) {
    copy(session, session->args[i], kiln_arg_data(instance, i), kiln_arg(instance, i)->bytes,
         is_upload);
  }
}

// Spoils the results, so that a run must write them. Returns their right values.
static const char *feed(Session *session) {
  const KilnInstance *instance = &session->instance;
  const char *next = session->of->values.data;
  for (int i = 0; i < kiln_num_results(instance); i++)
    memset(kiln_result_data(instance, i), 0xa5, kiln_result(instance, i)->bytes);
  for (int i = 0; i < kiln_num_args(instance) - kiln_num_variables(instance); i++) {
    memcpy(kiln_arg_data(instance, i), next, kiln_arg(instance, i)->bytes);
    next += kiln_arg(instance, i)->bytes;
  }
  return next;
}

// The second run is judged, which finds the first one's temporaries and state.
static void check(Session *session, bool is_on_device) {
  KilnInstance *instance = &session->instance;
  const char *want = NULL;
  kiln_reset(instance);
  for (int run = 0; run < 2; run++) {
    want = feed(session);
    if (is_on_device) copy_all(session, true);
    (is_on_device ? run_on_device : run_from_host)(session);
    if (is_on_device) copy_all(session, false);
  }
  for (int i = 0; i < kiln_num_results(instance); i++) {
    const KilnTensor *result = kiln_result(instance, i);
    if (!is_right(session->of->rule.data, result, kiln_result_data(instance, i), want)) {
      fprintf(stderr, " (result%d, with %s buffers)", i, is_on_device ? "device" : "host");
      require(false, "");
    }
    want += result->bytes;
  }
}

// Does the work with the instance's homes for buffers, so that a run copies nothing.
static void at_home(Session *session, void (*work)(Session *)) {
  const KilnInstance *instance = &session->instance;
  const int count = kiln_num_args(instance);
  void **homes = (void **)zeros((size_t)count + (size_t)kiln_num_results(instance), sizeof(void *));
  for (int i = 0; i < count; i++) homes[i] = kiln_cuda_arg_data(instance, i);
  for (int i = 0; i < kiln_num_results(instance); i++)
    homes[count + i] = kiln_cuda_result_data(instance, i);
  void **args = session->args, **results = session->results;
  session->args = homes;
  session->results = homes + count;
  check(session, true);
  if (work) work(session);
  session->args = args;
  session->results = results;
  free((void *)homes);
}

static void *live_in_thread(void *of) {
  Session session = {.of = of};
  require_ok(&session, kiln_init(&session.instance, session.of->model, NULL));
  check(&session, false);
  kiln_destroy(&session.instance);
  return NULL;
}

// The capture must survive another thread's instance, and then take a run if the model allows.
static void check_captures(Session *session) {
  enum { GLOBAL_MODE = 0 };
  pthread_t thread;
  KilnHandle graph = NULL;
  DRIVER(cuStreamBeginCapture, session->stream, GLOBAL_MODE);
  require(pthread_create(&thread, NULL, live_in_thread, (void *)session->of) == 0,
          "cannot start a thread");
  pthread_join(thread, NULL);
  const KilnStatus status =
      kiln_cuda_run(&session->instance, session->stream, session->args, session->results);
  const bool is_refused = strstr(kiln_error_message(&session->instance, status), "being captured");
  if (!is_refused) require_ok(session, status);
  DRIVER(cuStreamEndCapture, session->stream, &graph);
  if (!is_refused) {
    DRIVER(cuGraphInstantiate, &session->graph, graph, 0);
    check(session, true);
    DRIVER(cuGraphExecDestroy, session->graph);
    session->graph = NULL;
  }
  DRIVER(cuGraphDestroy, graph);
  at_home(session, NULL);
}

// Each thread's instances are made, captured, run and destroyed while the others' are.
static void *check_in_thread(void *of) {
  DRIVER(cuCtxPushCurrent, context);
  for (int round = 0; round < ROUNDS_IN_A_THREAD; round++) {
    Session session;
    open_session(&session, of);
    for (int i = 0; i < 4; i++) check(&session, i % 2);
    close_session(&session);
  }
  DRIVER(cuCtxPopCurrent, &(KilnHandle){0});
  return NULL;
}

static void *check_moved(void *session) {
  check(session, false);
  return NULL;
}

static void check_threads(Session *session) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    const int status = i ? pthread_create(&threads[i], NULL, check_in_thread, (void *)session->of)
                         : pthread_create(&threads[i], NULL, check_moved, session);
    require(status == 0, "cannot start a thread");
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  check(session, true);
}

static void print_profile(Session *session) {
  require(session->of->printer_data != NULL, "this model was not compiled for profiling");
  run_on_device(session);
  kiln_reset_profile_counters(&session->instance);
  for (int i = 0; i < PROFILED_RUNS; i++) run_on_device(session);
  const KilnProfile profile = kiln_profile(&session->instance, *session->of->printer_data);
  require(kiln_profile_print(&profile, stdout), "cannot print the profile");
}

// As the peers' graphs do, it finds its arguments in place.
static void print_latency_at_home(Session *session) {
  print_latency("kiln", run_on_device, session);
}

static void measure(Session *session, bool is_profile) {
  alarm(0);
  wait_for_turn();
  if (is_profile) {
    print_profile(session);
  } else {
    at_home(session, print_latency_at_home);
    print_latency("kiln with other device buffers", run_on_device, session);
    print_latency("kiln with host buffers", run_from_host, session);
  }
  end_turn();
}

int main(int argc, char **argv) {
  require(argc >= 4, "Usage: driver check|threads|captures|profile|time SECONDS MODEL.so...");
  const char *mode = argv[1];
  open_device();
  for (int i = 3; i < argc; i++) {
    alarm((unsigned)strtoul(argv[2], NULL, 10));
    const Case of = load(argv[i]);
    Session session;
    open_session(&session, &of);
    check(&session, false);
    check(&session, true);
    if (strcmp(mode, "captures") == 0) check_captures(&session);
    if (strcmp(mode, "threads") == 0) check_threads(&session);
    if (strcmp(mode, "profile") == 0 || strcmp(mode, "time") == 0) measure(&session, *mode == 'p');
    close_session(&session);
    free((void *)of.rule.data);
    free((void *)of.values.data);
    puts("@passed");
  }
  close_device();
  return 0;
}
