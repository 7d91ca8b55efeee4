#include "compiler/inspect/quantised_layers.h"

#include "compiler/passes/float_layers.h"

bool describe_float_layers(HloModule *module, Text *report, Diagnostics *diagnostics) {
  FloatLayers found;
  if (!find_float_layers(module, &TYPICAL_CPU, &found, diagnostics)) return false;
  if (!found.is_quantised) return true;
  text_printf(report,
              "\nQuantisation\n  products and convolutions in integers: %d of %d\n  layers that "
              "compute in floats: %d\n",
              found.integer_products, found.products, found.layers.count);
  for (int i = 0; i < found.layers.count; i++) {
    const FloatLayer *layer = &found.layers.at[i];
    const char *op = layer->source->op;
    text_printf(report, "    %s", layer->source->node);
    if (op && *op) text_printf(report, " (%s)", op);
    text_printf(report, ": %s\n", layer->reason);
  }
  return true;
}
