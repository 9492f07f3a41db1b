"""Draws the comparison as one SVG of bar charts."""

from html import escape

from arena import LARGE, OURS

PANELS = [
    ("CPU a turn, ms", "plain", "cpu_ms"),
    ("CPU a streamed turn, ms", "streamed", "cpu_ms"),
    ("Request kB a turn", "plain", "request_kb"),
    ("Start to first answer, CPU s", "start", "cpu_s"),
]
_WIDTH, _LABEL, _BAR, _ROW = 520, 195, 190, 22


def chart(results: dict) -> str:
    """A bar more than eight times ours is cut short, and marked with an arrow."""
    height = _ROW * (len(results["plain"]) + 2)
    parts = []
    for index, (title, row, measure) in enumerate(PANELS):
        values = {
            name: results[row][name][measure] for name in sorted(results[row], key=lambda n: n not in (OURS, LARGE))
        }
        longest = max(value for value in values.values() if value <= 8 * values[OURS])
        parts.append(f'<g transform="translate({index % 2 * _WIDTH + 12} {index // 2 * height + 24})">')
        parts.append(f'<text font-weight="600">{title} (less is better)</text>')
        for line, (name, value) in enumerate(values.items(), 1):
            y, length = line * _ROW, _BAR * min(value / longest, 1)
            colour = "#2563eb" if name in (OURS, LARGE) else "#9ca3af"
            parts.append(f'<text y="{y}">{escape(name)}</text>')
            parts.append(f'<rect x="{_LABEL}" y="{y - 12}" width="{length:.0f}" height="15" rx="2" fill="{colour}"/>')
            turns = results[row][name].get("turns", 0)
            early = f" ({turns:.0f} turns)" if turns < results[row][OURS].get("turns", 0) else ""
            label = f"{'→ ' * (value > longest)}{value:.3g}{early}"
            parts.append(f'<text x="{_LABEL + length + 5:.0f}" y="{y}">{label}</text>')
        parts.append("</g>")
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * _WIDTH} {2 * height}" '
            'font-family="sans-serif" font-size="13" fill="#111827">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
