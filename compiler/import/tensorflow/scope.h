// Computations under construction, and the writes to resources that happen in them.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_SCOPE_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_SCOPE_H_

#include "compiler/import/tensorflow/importer.h"

// Its computation has flat parameters: its own, then one for each instruction that it captures.
typedef struct TfScope {
  struct TfScope *parent;
  HloBuilder builder;
  Map locals;          // From an instruction outside to the one that stands for it.
  HloVector captures;  // In the parent's computation.
} TfScope;

// Makes a new scope the importer's current one, or its parent again.
TfScope *tf_enter_scope(TfImporter *importer, const char *name);
void tf_leave_scope(TfImporter *importer);
// Releases its literals. Nothing may use its instructions afterwards.
void tf_discard_scope(TfScope *scope);

bool tf_scope_holds(const TfScope *scope, const Hlo *x);
// `x` as an instruction of the scope. Constants are copied in; anything else is captured.
Hlo *tf_localize(TfImporter *importer, TfScope *scope, Hlo *x);

// Ends the scope, and returns a builder for a computation that does the same from one tuple
// parameter. The scope's parameter i is the tuple's element positions[i], or i if that is null.
// `results` are replaced by their copies.
HloBuilder tf_wrap_scope(TfImporter *importer, TfScope *scope, HloShape tuple, const int *positions,
                         HloVector *results);

typedef struct TfWrite {
  TfResource *resource;
  const TfValue *value;
} TfWrite;

typedef VECTOR(TfWrite) TfWrites;

typedef struct TfJournal {
  struct TfJournal *parent;
  int number;
  TfWrites old_values;
  Map written;
} TfJournal;

void tf_open_journal(TfImporter *importer, TfJournal *journal);
// Undoes the writes, since the journal was opened, to resources older than it, and returns them.
TfWrites tf_roll_back(TfImporter *importer);
void tf_store(TfImporter *importer, TfResource *resource, const TfValue *value);

#endif
