import { api } from "../lib/api.js";
import { h, outlet } from "../lib/dom.js";
import { cost, tokens } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { watch } from "../lib/watch.js";
import { changes, fork } from "../session/changes.js";

import { details } from "../session/details.js";
import { LiveSession } from "../session/live.js";
import { standing, talk } from "../session/talk.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirm } from "../ui/dialog.js";
import { fileManager } from "../ui/files.js";
import { checkbox } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { heading } from "../ui/parts.js";
import { padded, tabs } from "../ui/tabs.js";

/** @param {Visit} visit */
export async function session({ id, signal }) {
  const initial = await api("GET /sessions/{id}", { id });
  const live = new LiveSession(id, signal);
  const talking = talk(live, signal, { mode: initial.permission_mode });
  const purpose = "The workspace's uploads folder, which you and the agent share.";
  return h(
    "div.session",
    {},
    header(initial, live, signal),
    tabs(signal, [
      { label: "Conversation", render: () => talking },
      padded("Changes", (shown) => changes(id, shown)),
      padded("Files", (shown) => fileManager(shown, { route: "/sessions/{id}/files", id }, purpose)),
      padded("Details", (shown) => details(id, shown)),
    ]),
  );
}

/**
 * @param {Api.Session} initial
 * @param {LiveSession} live
 * @param {AbortSignal} signal
 */
function header({ id, task_type, title: firstTitle }, live, signal) {
  const title = outlet((/** @type {string} */ text) => {
    document.title = `${text} · Garage`;
    return text;
  });

  const model = outlet((/** @type {string | null} */ label) => label && h("span", {}, label));
  const spent = outlet((/** @type {Api.Stats | null} */ stats) =>
    stats?.turns
      ? [`${tokens(stats)} tokens`, cost(stats), `${stats.contextPct}% of context`].map((text) => h("span", {}, text))
      : null,
  );
  live.watch(signal, (transcript) => {
    title.show(transcript.title ?? firstTitle ?? id);

    spent.show(transcript.stats);
  });
  // The model is not on the stream, and is known only once the stream has loaded the session.
  const relabel = watch(signal, async () => {
    const current = await api("GET /sessions/{id}", { id }).catch(() => null);
    model.show(current?.model_label ?? null);
  });
  live.connected.then(relabel);
  return heading(
    title.node,
    [standing(live, signal), model.node, spent.node],
    task_type && h("a.button", { href: href("tasks", id) }, icon("task"), "Task"),
    can("run") && button([icon("branch"), "Fork"], () => fork(id)),
    can("run") && !task_type && iconButton("trash", "Delete the session", () => remove(id)),
  );
}

/** @param {string} id */
function remove(id) {
  const consequence = [
    "Its conversation and checkpoints go for good, and a running turn is stopped.",
    checkbox("workspace", "Delete its workspace too"),
  ];
  confirm("Delete this session?", consequence, "Delete", async (values) => {
    await api("DELETE /sessions/{id}", { id, workspace: values.flag("workspace") });
    go("sessions");
  });
}
