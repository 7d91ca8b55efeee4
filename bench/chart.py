"""The README's chart, in SVG: kiln's lead on each model, with a panel for each type."""

from report import Result, models_among

LEFT, PANEL, TOP, ROW = 130, 200, 52, 15
BAR_OF_ONE = 55  # The length of a lead of 1. A bar that is too long for its panel is cut short.


def leads_by_type(results: list[Result]) -> dict[str, dict[str, float]]:
    floats = [result for result in results if result.is_float]
    return {
        "f32": {result.model: result.lead(1) for result in floats},
        "bf16": {result.model: lead for result in floats if (lead := result.bf16_lead())},
        "int8": {r.model.removesuffix("_int8"): r.lead(1) for r in results if not r.is_float},
    }


def draw_chart(results: list[Result]) -> str:
    panels = leads_by_type(models_among(results))
    models = list(dict.fromkeys(model for leads in panels.values() for model in leads))
    width, height = LEFT + PANEL * len(panels), TOP + ROW * len(models) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LEFT}" y="18" font-size="13">kiln\'s speed on one core over the fastest other '
        "runtime's, which is the line.</text>",
    ]
    tops = {model: TOP + ROW * row for row, model in enumerate(models)}
    for model, y in tops.items():
        parts.append(f'<text x="{LEFT - 8}" y="{y + 10}" text-anchor="end">{model}</text>')
    for column, (title, leads) in enumerate(panels.items()):
        x = LEFT + PANEL * column
        parts.append(
            f'<text x="{x}" y="{TOP - 8}" font-size="13" font-weight="bold">{title}</text>'
        )
        for model, lead in leads.items():
            length, y = min(BAR_OF_ONE * lead, PANEL - 40), tops[model]
            parts.append(
                f'<rect x="{x}" y="{y}" width="{length:.1f}" height="11" fill="#d9480f"/>'
                f'<text x="{x + max(length, BAR_OF_ONE) + 4:.1f}" y="{y + 10}">{lead:.2f}</text>'
            )
        parts.append(f'<path d="M{x + BAR_OF_ONE} {TOP - 3}V{height - 6}" stroke="#212529"/>')
    return "\n".join([*parts, "</svg>\n"])
