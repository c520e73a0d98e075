import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment, words } from "../lib/format.js";
import { remarks } from "../crew/remarks.js";
import { jsonCode } from "../ui/code.js";
import { fileList } from "../ui/files.js";
import { markdown } from "../ui/markdown.js";
import { empty, section, status, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/**
 * @param {Api.Task} task
 * @param {AbortSignal} signal
 */
export function result({ id, type, result: { summary, text, files, data } }, signal) {
  if (data && (type === "discuss" || type === "crew-job")) {
    return remarks(/** @type {{ turns: Api.Remark[] }} */ (data).turns);
  }
  const account = summary ?? text;
  if (!account && !files.length && !data) {
    return empty("task", "Nothing was handed in", "The worker's activity may say why.");
  }
  return [
    account && h("div.card", {}, markdown(account)),
    files.length > 0 &&
      section("Deliverables", fileList(signal, { route: "/tasks/{id}/files", id }, files, { opened: 3 })),
    data && section("Data", jsonCode(data)),
  ];
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function webhooks(id, signal) {
  /** @param {Api.Delivery} delivery */
  const latest = ({ attempts, next_attempt_at: next }) =>
    [attempts.at(-1)?.error ?? attempts.at(-1)?.status_code, next && `next at ${moment(next)}`]
      .filter(Boolean)
      .join(", ");
  return region(
    signal,
    () => api("GET /tasks/{id}/deliveries", { id }),
    ({ deliveries }) =>
      deliveries.length
        ? table(deliveries, [
            ["Sent for", (each) => subject(words(each.status), latest(each)), "main"],
            ["State", (each) => status(each.state)],
            ["Attempts", (each) => each.attempts.length, "end"],
            ["Due since", (each) => time(each.created_at), "end minor"],
          ])
        : empty("globe", "No webhooks", "A task with a callback URL is posted there when it needs input or ends."),
    { live: id },
  );
}
