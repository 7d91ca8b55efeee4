// Computations under construction, and the writes to resources that happen in them.
#ifndef KILN_COMPILER_IMPORT_TENSORFLOW_SCOPE_H_
#define KILN_COMPILER_IMPORT_TENSORFLOW_SCOPE_H_

#include "compiler/import/tensorflow/importer.h"

// Makes a new scope the importer's current one, or its parent again.
ImportScope *tf_enter_scope(TfImporter *importer, const char *name);
void tf_leave_scope(TfImporter *importer);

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
