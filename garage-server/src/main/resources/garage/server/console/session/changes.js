import { api, request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { go } from "../lib/links.js";
import { button, toast } from "../ui/buttons.js";
import { ask, dialog } from "../ui/dialog.js";
import { patch } from "../ui/diff.js";
import { save } from "../ui/files.js";
import { icon } from "../ui/icons.js";
import { empty, section, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/**
 * What has changed in a session's workspace, and the checkpoints to go back to.
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function changes(id, signal) {
  const diffFrom = (/** @type {string} */ from) => request("GET /sessions/{id}/diff", { id, from });
  const shown = (/** @type {string} */ text) => (text ? patch(text) : h("p.muted", {}, "No file has changed."));

  async function load() {
    const { checkpoints } = await api("GET /sessions/{id}/checkpoints", { id });
    return { checkpoints, diff: checkpoints.length ? await (await diffFrom("")).text() : "" };
  }

  /** @param {Api.Checkpoint} checkpoint */
  const actions = (checkpoint) =>
    h(
      "div.row",
      {},
      button("Diff", async () =>
        dialog("Changes since then", shown(await (await diffFrom(checkpoint.id)).text()), true),
      ),
      can("run") && [
        button([icon("rewind"), "Rewind"], () => rewind(id, checkpoint)),
        button([icon("branch"), "Fork"], () => fork(id, checkpoint.id)),
      ],
    );

  /** @param {Awaited<ReturnType<typeof load>>} data */
  function render({ checkpoints, diff }) {
    if (!checkpoints.length) {
      const why = "A session that was made with checkpoints saves its files and conversation before each message.";
      return empty("rewind", "No checkpoints", why);
    }
    const name = (/** @type {Api.Checkpoint} */ { prompt }) => (prompt ? `Before “${prompt}”` : "Before a rewind");
    const download = button([icon("download"), "Download"], async () => save(await diffFrom(""), `${id}.patch`));
    return [
      section(
        "Checkpoints",
        table(checkpoints.toReversed(), [
          ["Saved", (each) => subject(name(each), time(each.created_at)), "main"],
          ["", actions, "end"],
        ]),
      ),
      section("All changes", shown(diff), diff && download),
    ];
  }

  return region(signal, load, render, { live: id });
}

/**
 * @param {string} id
 * @param {string} [checkpoint]
 */
export async function fork(id, checkpoint) {
  go("sessions", (await api("POST /sessions/{id}/fork", { id }, { checkpoint })).id);
  toast("This is the fork, in a copy of the workspace");
}

/**
 * @param {string} id
 * @param {Api.Checkpoint} checkpoint
 */
function rewind(id, checkpoint) {
  const effect = "The files and the conversation go back. The present state is kept as a checkpoint, to return to.";
  ask("Rewind this session?", h("p", {}, effect), "Rewind", async () => {
    await api("POST /sessions/{id}/rewind", { id }, { checkpoint: checkpoint.id });
    toast("Rewound");
  });
}
