import { api, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, cost, count, dollars, plural, tokens } from "../lib/format.js";
import { href, remember } from "../lib/links.js";
import { modelUsage } from "../session/details.js";
import { iconButton } from "../ui/buttons.js";
import { barChart } from "../ui/chart.js";
import { save } from "../ui/files.js";

import { callout, empty, figure, heading, meter, section } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { segments } from "../ui/tabs.js";

const DEAREST = 10;

/** @type {Record<string, { label: string, period: "day" | "month", length: number }>} */
const RANGES = {
  week: { label: "7 days", period: "day", length: 7 },
  month: { label: "30 days", period: "day", length: 30 },
  quarter: { label: "90 days", period: "day", length: 90 },
  year: { label: "12 months", period: "month", length: 12 },
};

/** @param {Visit} visit */
export function usage({ query, signal }) {
  let chosen = Object.keys(RANGES).find((name) => name === query.get("range")) ?? "month";
  const from = () => periodsOf(RANGES[chosen])[0].start;

  async function load() {
    const periods = periodsOf(RANGES[chosen]);
    const found = await api("GET /usage", { from: from(), period: RANGES[chosen].period });
    return { ...found, periods, by_session: found.by_session.slice(0, DEAREST), by_workspace: [] };
  }

  const content = region(signal, load, (found) =>
    found.totals.requests
      ? report(found, found.periods)
      : empty("chart", "No model calls in this time", "Each call is listed here, with its tokens and its price."),
  );
  const download = async () => save(await request("GET /usage.csv", { from: from() }), "usage.csv");
  const ranges = segments(
    "Range",
    Object.entries(RANGES).map(([name, { label }]) => [name, label]),
    chosen,
    (name) => {
      remember(query, "range", (chosen = name));
      content.refresh();
    },
  );
  return h(
    "div.page",
    {},
    heading(
      "Usage",
      "By UTC days. Deleted sessions count too.",
      ranges,
      iconButton("download", "Download as CSV", download),
    ),
    content,
  );
}

/** @param {(typeof RANGES)[string]} range */
function periodsOf({ period, length }) {
  const now = new Date();
  const daily = period === "day";
  const names = new Intl.DateTimeFormat(undefined, {
    timeZone: "UTC",
    month: "short",
    day: daily ? "numeric" : undefined,
  });
  return Array.from({ length }, (_, index) => {
    const back = length - 1 - index;
    const [month, day] = daily ? [now.getUTCMonth(), now.getUTCDate() - back] : [now.getUTCMonth() - back, 1];
    const date = new Date(Date.UTC(now.getUTCFullYear(), month, day));
    return { start: date.toISOString().slice(0, 10), label: names.format(date) };
  });
}

/**
 * @param {Api.Usage} found
 * @param {ReturnType<typeof periodsOf>} periods
 */
function report({ totals, by_period, by_model, by_session }, periods) {
  const bars = (/** @type {(tally: Api.Tally) => number[]} */ parts) =>
    periods.map(({ start, label }) => {
      const tally = by_period.find(({ period }) => start.startsWith(period))?.totals;
      return { label, parts: tally ? parts(tally) : [0] };
    });
  const cached = Math.round((100 * totals.tokens_cache_read) / (totals.tokens_in || 1));
  return [
    h(
      "div.figures",
      {},
      figure("Cost", cost(totals), `${dollars(totals.cost_usd / totals.requests)} a call`),
      figure("Model calls", count(totals.requests), `on ${plural(by_model.length, "model")}`),
      figure("Tokens in", compact(totals.tokens_in), `${cached}% from the cache`),
      figure("Tokens out", compact(totals.tokens_out), "Reasoning included"),
    ),
    !totals.cost_known && callout("neutral", "Some calls have no price or were estimated, so the cost is not exact."),
    h(
      "div.pair",
      {},
      barChart(
        ["Cost"],
        bars((tally) => [tally.cost_usd]),
        dollars,
      ),
      barChart(
        ["Tokens in", "Cached", "Out"],
        bars((tally) => [tally.tokens_in - tally.tokens_cache_read, tally.tokens_cache_read, tally.tokens_out]),
        compact,
      ),
    ),
    section("By model", modelUsage(by_model)),
    section(
      "Dearest sessions",
      table(by_session, [
        [
          "Session",
          (row) => subject(row.title ?? row.session_id, row.model_label, href("sessions", row.session_id)),
          "main",
        ],
        ["Share", (row) => meter(row.totals.cost_usd / totals.cost_usd), "minor"],
        ["Tokens", (row) => tokens(row.totals), "end"],
        ["Cost", (row) => cost(row.totals), "end"],
      ]),
    ),
  ];
}
