#include "compiler/calibrate/findings.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_LISTED_LAYERS = 10 };

void findings_write_json(json_t *object, const Findings *findings) {
  json_put(object, "samples", json_integer(findings->samples));
  json_t *results = json_put(object, "results", json_array());
  for (int i = 0; i < findings->results.count; i++) {
    const ResultFinding *result = &findings->results.at[i];
    json_t *row = json_push(results, json_object());
    json_put(row, "name", json_from_text(result->name));
    json_put(row, "error", json_from_number(result->error));
    json_put(row, "greatest_difference", json_from_number(result->greatest_difference));
    json_put(row, "agreement", json_from_number(result->agreement));
  }
  json_t *layers = json_put(object, "layers", json_array());
  for (int i = 0; i < findings->layers.count; i++) {
    const LayerFinding *layer = &findings->layers.at[i];
    json_t *row = json_push(layers, json_object());
    json_put(row, "node", json_from_text(layer->node));
    json_put(row, "quantised", json_boolean(!layer->why_not_quantised));
    json_put(row, "error", json_from_number(layer->error));
    if (layer->why_not_quantised) json_put(row, "reason", json_from_text(layer->why_not_quantised));
  }
}

void findings_print_result(Text *text, int index, const ResultFinding *result) {
  text_printf(text, "  result%d (%s): ", index, result->name);
  if (result->is_integer) {
    text_printf(text, "%.4g%% of its elements are unchanged\n", 100 * result->agreement);
    return;
  }
  text_printf(text, "error %.3g%%, greatest difference %.3g", 100 * result->error,
              result->greatest_difference);
  if (!isnan(result->agreement))
    text_printf(text, ", same argmax in %.4g%% of rows", 100 * result->agreement);
  text_append(text, "\n");
}

const char *findings_summary(Arena *arena, const Findings *findings) {
  Text left = {.arena = arena};
  int left_count = 0;
  for (int i = 0; i < findings->layers.count; i++) {
    const LayerFinding *layer = &findings->layers.at[i];
    if (!layer->why_not_quantised || left_count++ >= MOST_LISTED_LAYERS) continue;
    text_printf(&left, "  not quantised: %s: %s\n", layer->node, layer->why_not_quantised);
  }
  if (left_count > MOST_LISTED_LAYERS) {
    text_printf(&left, "  not quantised: %d more, which --out_compile_report lists\n",
                left_count - MOST_LISTED_LAYERS);
  }
  Text text = {.arena = arena};
  text_printf(&text, "kiln: quantised %d of %d layers to int8, with %" PRId64 " sample%s\n",
              findings->layers.count - left_count, findings->layers.count, findings->samples,
              findings->samples == 1 ? "" : "s");
  for (int i = 0; i < findings->results.count; i++)
    findings_print_result(&text, i, &findings->results.at[i]);
  text_append(&text, text_string(&left));
  return text_string(&text);
}
