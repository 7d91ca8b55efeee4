// The scales and zero points of arguments and results. ONNX gives them only as the inputs of the
// ops that read or write levels.
#include "compiler/import/onnx/importer.h"

static bool keeps_levels(const Hlo *x) {
  HloOpcode opcode;
  if (x->opcode == HLO_REDUCE_WINDOW)
    return hlo_is_simple_reducer(x->callees[0], &opcode) && opcode == HLO_MAXIMUM;
  return x->opcode == HLO_RESHAPE || x->opcode == HLO_TRANSPOSE || x->opcode == HLO_SLICE ||
         x->opcode == HLO_PAD || x->opcode == HLO_GATHER;
}

static const Hlo *origin_of(const Hlo *levels) {
  while (keeps_levels(levels)) levels = levels->operands[0];
  return levels;
}

void onnx_record_quantisation(OnnxImporter *importer, const Hlo *levels,
                              HloQuantisation quantisation) {
  levels = origin_of(levels);
  HloQuantisation *known = map_get_pointer(&importer->quantisations, levels);
  if (!known) {
    map_put_pointer(&importer->quantisations, levels,
                    arena_copy(importer->arena, &quantisation, sizeof quantisation));
  } else if (known->scale != quantisation.scale || known->zero_point != quantisation.zero_point) {
    *known = (HloQuantisation){0};
  }
}

HloQuantisation onnx_quantisation_of(const OnnxImporter *importer, const Hlo *levels) {
  const HloQuantisation *known = map_get_pointer(&importer->quantisations, origin_of(levels));
  return known ? *known : (HloQuantisation){0};
}
