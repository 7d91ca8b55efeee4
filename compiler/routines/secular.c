// Each lane seeks a root of its own. It sees the equation mirrored if need be, so that its origin
// is 0, its root is at a distance x > 0, and the other pole is at `gap`. A step solves a model with
// only those two poles, which agrees with the equation in value and in the slope of either side.
#include "compiler/routines/secular.h"

enum { MOST_STEPS = 100 };

// The terms of the poles below the point and above it. A slope is the derivative times x.
typedef struct SecularSums {
  Vector below, above, slope_below, slope_above;
} SecularSums;

static inline SecularSums sum_terms(const Secular *const s, const Vector origin,
                                    const Vector offset) {
  SecularSums sums = {.below = 0};
  for (Index j = 0; j < s->count; ++j) {
    const Vector inverse = 1 / (pole_distance(s->is_squared, s->poles[j], origin) - offset);
    const Vector term = s->z[j] * s->z[j] * inverse, share = fabs(offset) * inverse;
    const Vector below = term < 0 ? term : 0, above = term > 0 ? term : 0;
    sums.below += below;
    sums.above += above;
    sums.slope_below += below * share;
    sums.slope_above += above * share;
  }
  return sums;
}

// The t between 0 and 1 at which constant - near / t + far / (1 - t) is 0.
static inline Vector model_root(const Vector constant, const Vector near, const Vector far) {
  const Vector sum = constant + near + far, difference = constant - near + far;
  const Vector root = sqrt(difference * difference + 4 * near * far);
  return (sum > 0 ? 2 * near : sum - root) / (sum > 0 ? sum + root : 2 * constant);
}

static bool solve_from(const Secular *const s, const Index first, const Real total_weight) {
  const Vector low_pole = load(s->poles + first), high_pole = load(s->poles + first + 1);
  const Mask is_last = low_pole == high_pole;
  const Vector gap = is_last ? 2 * total_weight : pole_distance(s->is_squared, high_pole, low_pole);

  // The sign in the middle tells the nearer pole. The first model has both poles' own weights.
  const SecularSums middle = sum_terms(s, low_pole, gap / 2);
  const Vector middle_value = 1 + middle.below + middle.above;
  const Mask is_mirrored = middle_value < 0 && !is_last;
  const Vector origin = is_mirrored ? high_pole : low_pole, sign = is_mirrored ? -1 : 1;
  const Vector low_z = load(s->z + first), high_z = is_last ? 0 : load(s->z + first + 1);
  const Vector near_z = is_mirrored ? high_z : low_z, far_z = is_mirrored ? low_z : high_z;
  const Vector near_weight = near_z * near_z / gap, far_weight = far_z * far_z / gap;
  const Vector rest = sign * middle_value + 2 * (near_weight - far_weight);
  Vector low = 0, high = gap / 2, x = gap * model_root(rest, near_weight, far_weight);
  x = x > low && x < high ? x : high;

  Mask is_done = false;
  for (Index step = 0; step < MOST_STEPS && any_lane(!is_done); ++step) {
    const SecularSums sums = sum_terms(s, origin, sign * x);
    const Vector value = sign * (1 + sums.below + sums.above);
    low = value < 0 ? x : low;
    high = value > 0 ? x : high;
    is_done = is_done || fabs(value) <= EPSILON * (1 - sums.below + sums.above) ||
              high - low <= 2 * EPSILON * high;
    const Vector near = is_mirrored ? sums.slope_above : sums.slope_below, t = x / gap;
    const Vector far = (is_mirrored ? sums.slope_below : sums.slope_above) * (1 - t) / t;
    const Vector next = gap * model_root(value + near - far, near * t, far * (1 - t));
    // No pole is nearer than x, so after so short a step the model's error is below rounding.
    const Mask is_short = fabs(next - x) <= sqrt(EPSILON) / 4 * x;
    const Vector safe = is_short || (next > low && next < high) ? next : (low + high) / 2;
    x = is_done ? x : safe;
    is_done = is_done || is_short;
  }
  store(s->origins + first, origin);
  store(s->offsets + first, sign * x);
  return !any_lane(!is_done);
}

// Spare lanes repeat the last root.
bool solve_secular(const Secular *const s) {
  const Real total_weight = dot_rows(s->z, s->z, s->count);
  store(s->poles + s->count, s->poles[s->count - 1]);
  store(s->z + s->count, s->z[s->count - 1]);
  for (Index first = 0; first < s->count; first += LANES) {
    if (!solve_from(s, first, total_weight)) return false;
  }
  return true;
}

Real secular_root(const Secular *const s, const Index i) {
  const Real origin = s->origins[i], offset = s->offsets[i];
  if (!s->is_squared) return origin + offset;
  return origin + offset / (origin + sqrt(origin * origin + offset));
}

static inline Vector distance_to_root(const Secular *const s, const Vector pole, const Index i) {
  return pole_distance(s->is_squared, pole, s->origins[i]) - s->offsets[i];
}

// Each root is paired with the pole beyond it, so that every factor is between 0 and 1.
void refit_weights(const Secular *const s, const Real *const poles, Real *const z) {
  for (Index j = 0; j < s->count; j += LANES) {
    const Vector pole = load(poles + j), given = load(z + j);
    Vector product = distance_to_root(s, pole, s->count - 1);
    for (Index i = 0; i < s->count - 1; ++i) {
      const Vector beyond = s->poles[i] < pole ? s->poles[i] : s->poles[i + 1];
      product *= distance_to_root(s, pole, i) / pole_distance(s->is_squared, pole, beyond);
    }
    const Vector size = given == 0 ? 0 : sqrt(fabs(product));
    store(z + j, given < 0 ? -size : size);
  }
}

// Element j is z[j] over the distance from pole j to the root. A left singular vector has that
// times the pole, and -1 for the pole at 0. The common factor keeps the squares within range.
void find_secular_vectors(const Secular *const s, const Real *const poles, const Real *const z,
                          const bool is_left, const Matrix vectors) {
  for (Index i = 0; i < s->count; ++i) {
    Real *const row = row_of(vectors, i);
    const Real factor = is_left && s->origins[i] == 0 ? 1 : fabs(s->offsets[i]);
    Vector squares = 0;
    for (Index j = 0; j < s->count; j += LANES) {
      const Vector pole = load(poles + j);
      Vector element = load(z + j) * (factor / distance_to_root(s, pole, i));
      if (is_left) element = pole == 0 ? -factor : element * pole;
      store(row + j, element);
      squares += element * element;
    }
    scale_row(row, vector_ceiling(s->count), -1 / sqrt(sum_lanes(squares)));
  }
}
