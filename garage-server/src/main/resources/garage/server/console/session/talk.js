import { h, outlet } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { status } from "../ui/parts.js";
import { composer } from "./composer.js";
import { conversation, following } from "./conversation.js";
import { planPanel } from "./plan.js";

/** @import { LiveSession } from "./live.js" */

/**
 * A conversation with its plan and its message box.
 * @param {LiveSession} live
 * @param {AbortSignal} signal
 * @param {Parameters<typeof composer>[2]} to
 * @param {HTMLElement} said what to show of it
 */
export const talk = (live, signal, to, said = conversation(live, signal)) =>
  h("div.talk", {}, planPanel(live, signal), following(said, signal), can("run") && composer(live, signal, to));

/**
 * What a session is doing now, as a badge.
 * @param {LiveSession} live
 * @param {AbortSignal} signal
 */
export function standing(live, signal) {
  const state = outlet(status);
  live.watch(signal, ({ items, slots, busy }) => {
    const resting = items.at(-1)?.kind === "failure" ? "error" : "idle";
    state.show(slots.length ? "needs_input" : busy ? "working" : resting);
  });
  return state.node;
}
