import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { empty, heading, status } from "../ui/parts.js";
import { listing } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/** @param {Visit} visit */
export function audit({ signal }) {
  const list = listing(
    signal,
    async (/** @type {Api.Params} */ page) => {
      const { entries, total } = await api("GET /audit", page);
      return { items: entries, total };
    },
    (entries) =>
      entries.length
        ? table(entries, [
            ["Action", action, "main"],
            ["Who", (entry) => h("span", { title: entry.key_id }, entry.actor)],
            ["Result", (entry) => status(entry.ok ? "done" : "refused")],
            ["When", (entry) => moment(entry.at), "end minor"],
          ])
        : empty(
            "shield",
            "Nothing is logged yet",
            "Each change and each refusal in this namespace will be listed here.",
          ),
  );
  return h(
    "div.page",
    {},
    heading("Audit log", "Changes and refusals, newest first.", button("Refresh", list.restart)),
    list,
  );
}

/** @param {Api.AuditEntry} entry */
function action({ action: name, target, detail }) {
  const note = [target, detail].filter(Boolean).join(" · ");
  return h("div", { title: note }, subject(h("code", {}, name), note));
}
