#include "compiler/import/tensorflow/scope.h"

#include "compiler/hlo/function.h"

ImportScope *tf_enter_scope(TfImporter *importer, const char *name) {
  if (importer->scope) return importer->scope = import_nested_scope(importer->scope, name);
  HloComputation *entry = hlo_computation_create(importer->imported->module, name);
  return importer->scope = import_outermost_scope(importer->arena, importer->constants, entry);
}

void tf_leave_scope(TfImporter *importer) { importer->scope = importer->scope->parent; }

void tf_open_journal(TfImporter *importer, TfJournal *journal) {
  *journal = (TfJournal){.parent = importer->journal,
                         .number = ++importer->journal_count,
                         .written.arena = importer->arena};
  importer->journal = journal;
}

TfWrites tf_roll_back(TfImporter *importer) {
  TfWrites writes = importer->journal->old_values;
  importer->journal = importer->journal->parent;
  for (int i = 0; i < writes.count; i++) {
    const TfValue *old = writes.at[i].value;
    writes.at[i].value = writes.at[i].resource->value;
    writes.at[i].resource->value = old;
  }
  return writes;
}

void tf_store(TfImporter *importer, TfResource *resource, const TfValue *value) {
  TfJournal *journal = importer->journal;
  if (journal && resource->birth < journal->number &&
      !map_get_pointer(&journal->written, resource)) {
    map_put_pointer(&journal->written, resource, resource);
    VECTOR_PUSH(importer->arena, &journal->old_values, (TfWrite){resource, resource->value});
  }
  resource->value = value;
}
