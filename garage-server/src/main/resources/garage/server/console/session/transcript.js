// The fold over a session's events. It knows nothing of the page.

/**
 * @typedef {{ kind: "user" | "agent", turn: Api.Turn }
 *   | { kind: "tool", tool: Api.Tool }
 *   | { kind: "note", text: string }
 *   | { kind: "failure", text: string }} Item
 */

export class Transcript {
  /** @type {Item[]} An item is replaced, and never changed. */
  items = [];
  /** @type {Api.Slot[]} */
  slots = [];
  /** @type {Api.Plan} */
  plan = null;
  /** @type {Api.Todo[]} */
  checklist = [];
  /** @type {Api.Stats | null} Null until the first snapshot. */
  stats = null;
  /** @type {string | null} */
  title = null;
  /** @type {Api.PermissionMode | null} Null until it is changed. */
  mode = null;
  /** The reply that is being written. */
  draft = "";
  /** What a busy session is waiting for, if that is known. */
  activity = "";
  busy = false;
  queued = 0;

  /** @param {Api.Event} event */
  apply(event) {
    switch (event.type) {
      case "session_hydrate":
        this.items = event.turns.map(itemOf);
        this.slots = [];
        this.draft = "";
        ({ plan: this.plan, tasks: this.checklist, stats: this.stats, title: this.title } = event);
        break;
      case "turn":
        this.items.push(itemOf(event.turn));
        this.activity = "";
        break;
      case "tool_started":
      case "tool_finished": {
        const at = this.items.findLastIndex(
          (item) => item.kind === "tool" && item.tool.id === event.tool.id && item.tool.status === "running",
        );
        this.items[at < 0 ? this.items.length : at] = { kind: "tool", tool: event.tool };
        this.activity = "";
        break;
      }
      case "text_delta":
        this.draft += event.text;
        this.activity = "";
        break;
      case "text_clear":
        this.draft = "";
        break;
      case "busy":
        this.busy = event.busy;
        this.activity = "";
        break;
      case "queue_depth":
        this.queued = event.depth;
        break;
      case "display_slot_pushed":
        this.slots = [...this.slots.filter((slot) => slot.slotId !== event.slot.slotId), event.slot];
        break;
      case "display_slot_resolved":
        this.slots = this.slots.filter((slot) => slot.slotId !== event.slotId);
        break;
      case "plan":
        this.plan = event.plan;
        break;
      case "tasks":
        this.checklist = event.tasks;
        break;
      case "stats":
        this.stats = event.stats;
        break;
      case "title":
        this.title = event.title;
        break;
      case "permission_mode_changed":
        this.mode = event.mode;
        break;
      case "provision_step":
        this.activity = event.state === "started" ? `Setting up, ${event.step} of ${event.total}: ${event.label}` : "";
        break;
      case "model_status":
        this.activity = event.state === "waiting" ? `Waiting for the model, ${event.elapsedSec} s` : "";
        break;
      case "model_retry":
        this.activity = `Trying again: ${event.message}`;
        break;
      case "compaction":
        this.activity = event.phase === "start" ? "Summarising the conversation" : "";
        this.#note(event.phase === "end" && "The conversation was summarised to make room");
        break;
      case "model_fallback":
        this.#note(`Went over from ${event.from} to ${event.to}: ${event.message}`);
        break;
      case "skill":
        this.#note(`Loaded the skill ${event.name}`);
        break;
      case "subagent":
        this.#note(`Subagent ${event.name} ${event.phase === "start" ? "started" : `ended with ${event.status}`}`);
        break;
      case "orchestrator_agent":
        this.#note(`Helper ${event.agent.label} ${event.agent.action}`);
        break;
      case "error":
        this.items.push({ kind: "failure", text: `${event.message}\n${event.hint}` });
        break;
    }
  }

  /** @param {string | false} text */
  #note(text) {
    if (text) {
      this.items.push({ kind: "note", text });
    }
  }
}

/**
 * @param {Api.Turn} turn
 * @returns {Item}
 */
function itemOf(turn) {
  if (turn.tool) {
    return { kind: "tool", tool: turn.tool };
  }
  return turn.kind === "user" || turn.kind === "agent"
    ? { kind: turn.kind, turn }
    : { kind: "note", text: turn.text === "aborted" ? "Stopped" : (turn.text ?? "") };
}
