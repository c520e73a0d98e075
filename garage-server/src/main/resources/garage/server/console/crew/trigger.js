// What sets an automation off: in words, and as fields.
import { fill, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { columns, input, select, textarea } from "../ui/form.js";

/** @type {Record<string, string>} */
export const PLATFORMS = {
  github: "GitHub",
  slack: "Slack",
  linear: "Linear",
  sentry: "Sentry",
  pagerduty: "PagerDuty",
  microsoftTeams: "Microsoft Teams",
  webhook: "Standard Webhooks",
};

/**
 * @param {any} trigger
 * @returns {string}
 */
export function triggerText({ type, ...rest }) {
  switch (type) {
    case "cron":
      return `${rest.schedule} in ${rest.timezone ?? "UTC"}`;
    case "once":
      return `Once, ${moment(rest.at)}`;
    case "group":
      return rest.listeners.map(triggerText).join("; or ");
    default:
      return [PLATFORMS[type] ?? type, ...Object.entries(rest).map((pair) => pair.join("="))].join(", ");
  }
}

/** @param {unknown} [current] the trigger that it has, which is offered first */
export function triggerFields(current) {
  const zones = h(
    "datalist",
    { id: "zones" },
    Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })),
  );
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  /** @type {Record<string, Child>} */
  const kinds = {
    cron: columns(
      input(
        "schedule",
        "Schedule",
        { required: true, class: "mono", placeholder: "0 9 * * MON" },
        "Minute, hour, day, month, weekday.",
      ),
      input("timezone", "Time zone", { value: here, list: zones.id }, zones),
    ),
    once: input("at", "At", { type: "datetime-local", required: true }, `In your time zone, ${here}.`),
    event: [
      select("platform", "From", Object.entries(PLATFORMS), {}, "Connect it under Automations, Webhooks."),
      textarea(
        "filters",
        "Only if the payload has",
        { class: "mono", rows: 2, placeholder: "event=issues\nrepository.name=shop" },
        "One field=value a line. Whoever can cause the event can put words before the agent.",
      ),
    ],
  };
  const chosen = h("div.outlet", {}, !current && kinds.cron);
  /** @type {[string, string][]} */
  const choices = [
    ["cron", "On a schedule"],
    ["once", "Once"],
    ["event", "On a webhook"],
  ];
  if (current) {
    choices.unshift(["", `As now: ${triggerText(current)}`]);
  }
  return [select("kind", "Runs", choices, { onchange: (event) => fill(chosen, kinds[event.target.value]) }), chosen];
}

/** @param {import("../ui/form.js").Values} values */
export function triggerOf(values) {
  const type = values.text("kind");
  switch (type) {
    case "cron":
      return { type, schedule: values.text("schedule"), timezone: values.text("timezone") };
    case "once":
      return { type, at: new Date(values.text("at") ?? "").toISOString() };
    case "event":
      return { ...Object.fromEntries(values.lines("filters").map(filterOf)), type: values.text("platform") };
    default:
      return undefined;
  }
}

/** @param {string} line */
function filterOf(line) {
  const [, field, value] = /^([^=]+?)\s*=\s*(.*)$/.exec(line) ?? [];
  if (!field || field === "type") {
    throw new Error("Each line of `filters` must be field=value, and the kind of event goes by the field event");
  }
  return [field, value];
}
