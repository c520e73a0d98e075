import { h } from "../lib/dom.js";

/** @typedef {{ label: string, parts: number[] }} Bar */

const GRID_LINES = 4;
const MOST_LABELS = 6;

/**
 * Columns over time, stacked where there are several series.
 * @param {string[]} series
 * @param {Bar[]} bars
 * @param {(value: number) => string} format
 */
export function barChart(series, bars, format) {
  const step = roundStep(Math.max(...bars.map(({ parts }) => parts.reduce((sum, part) => sum + part, 0))) / GRID_LINES);
  const every = Math.ceil(bars.length / MOST_LABELS);

  /** @type {(value: number, index: number) => Child} */
  const piece = (value, index) => {
    const element = h("span", { "data-series": index });
    element.style.height = `${(100 * value) / (step * GRID_LINES)}%`;
    return element;
  };

  /** @type {(bar: Bar, index: number) => Child} */
  const column = ({ label, parts }, index) => {
    const readings = parts.map((value, at) => `${series[at]}: ${format(value)}`);
    return h(
      index < bars.length / 2 ? "div.bar" : "div.bar.late",
      { role: "img", "aria-label": `${label}. ${readings.join(", ")}` },
      parts.map(piece),
      h("div.tip", {}, h("strong", {}, label), readings.join("\n")),
      (bars.length - 1 - index) % every === 0 && h("small", {}, label),
    );
  };

  const scale = Array.from({ length: GRID_LINES + 1 }, (_, line) => h("small", {}, format(step * line)));
  const legend = series.map((name, index) => h("small", {}, h("i", { "data-series": index }), name));
  return h(
    "figure.card.chart",
    {},
    h("figcaption.row", {}, legend),
    h("div.scale", { "aria-hidden": "true" }, scale),
    h("div.bars", {}, bars.map(column)),
  );
}

/**
 * The next round number.
 * @param {number} least
 */
function roundStep(least) {
  const magnitude = 10 ** Math.floor(Math.log10(least || 1));
  return magnitude * ([1, 1.5, 2, 3, 4, 5, 6, 8].find((factor) => factor * magnitude >= least) ?? 10);
}
