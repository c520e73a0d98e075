import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { legible, plural } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { button, iconButton, newButton, toast } from "../ui/buttons.js";
import { output } from "../ui/code.js";
import { ask, confirm, dialog } from "../ui/dialog.js";
import { amount, checkbox, input, textarea } from "../ui/form.js";
import { callout, empty, entries, facts, section, status } from "../ui/parts.js";
import { region } from "../ui/region.js";

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function queue(id, signal) {
  /** @param {Api.QueueItems} found */
  function render({ items }) {
    const { open = [], done = [] } = Object.groupBy(items, (item) => (item.state === "done" ? "done" : "open"));
    return [
      section(
        "To do",
        open.length
          ? entries(open, (item) => describe(id, item))
          : empty(
              "task",
              "The queue is empty",
              "Add a piece of work, with a command that proves it done. Garage runs the command, and takes nobody's word.",
            ),
        can("run") && newButton("New item", () => add(id)),
      ),
      done.length > 0 &&
        section(
          "Done",
          entries(done, (item) => describe(id, item)),
        ),
    ];
  }
  return region(signal, () => api("GET /workspaces/{id}/queue", { id }), render, { live: true });
}

/**
 * @param {string} id
 * @param {Api.QueueItem} item
 */
function describe(
  id,
  { id: item, title, detail, state, verified, weight, attempts, takenBy, proof, proofCommand, outcome },
) {
  const at = { id, item };
  const remove = () =>
    confirm("Delete this item?", title, "Delete", () => api("DELETE /workspaces/{id}/queue/{item}", at));
  const notes = [
    weight > 0 && `Weight ${weight}`,
    attempts > 0 && plural(attempts, "attempt"),
    takenBy?.replace(/^person:/, ""),
  ];
  return {
    head: [
      h("strong", {}, title),
      status(state !== "done" ? state : verified ? "proven" : "unproven"),
      h("small", {}, notes.filter(Boolean).join(" · ")),
    ],
    body: [
      detail && h("p.verbatim", {}, detail),
      facts({ "Done when": proof, Proof: proofCommand && h("code", {}, legible(proofCommand)), Outcome: outcome }),
    ],
    actions: can("run") && [
      state === "open" && button("Claim", () => api("POST /workspaces/{id}/queue/{item}/claim", at, {})),
      state === "claimed" &&
        button(proofCommand ? "Run the proof" : "Finish", async () =>
          tell(await api("POST /workspaces/{id}/queue/{item}/finish", at, {})),
        ),
      state !== "open" && button("Reset", () => api("POST /workspaces/{id}/queue/{item}/reset", at)),
      iconButton("trash", "Delete the item", remove),
    ],
  };
}

/** @param {Api.FinishedItem} finished */
function tell({ item, proof }) {
  if (!proof) {
    return toast("Finished, with no proof");
  }
  dialog(item.title, [
    proof.passed
      ? callout("good", "The proof passed, and the item is done.")
      : callout("bad", `The proof failed, and the item is ${item.state}. ${proof.message}`),
    proof.changedTestFiles.length > 0 &&
      callout("warning", `The worker changed these tests: ${proof.changedTestFiles.join(", ")}`),
    proof.output && output(proof.output),
  ]);
}

/** @param {string} id */
function add(id) {
  const fields = [
    input("title", "Title", { required: true }),
    textarea("detail", "Detail"),
    input("proof", "Done when", { placeholder: "In words" }),
    input(
      "proofCommand",
      "Proof command",
      { class: "mono", placeholder: "npm test" },
      "Run offline, on a clean checkout with the worker's patch.",
    ),
    checkbox("allowTestChanges", "The work is meant to change existing tests"),
    amount("weight", "Weight", { max: 10, value: 0 }, "From 0 to 10. The heaviest goes first."),
  ];
  ask("New item", fields, "Add", (values) =>
    api(
      "POST /workspaces/{id}/queue",
      { id },
      { ...values.under(""), allowTestChanges: values.flag("allowTestChanges"), weight: values.number("weight") },
    ),
  );
}
