// Who sits in a project's seat, and what passes between it and the person.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { ownerOf } from "../lib/links.js";
import { askCards, asksOf } from "../pages/overview.js";
import { profileOptions } from "../session/details.js";
import { LiveSession } from "../session/live.js";
import { talk } from "../session/talk.js";
import { button } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { select, textarea } from "../ui/form.js";
import { badge, empty, entries, heading, page, section, time } from "../ui/parts.js";
import { region } from "../ui/region.js";

/** @type {import("../ui/form.js").Option[]} */
const POWERS = [
  ["speak", "Speak: read, report and ask you"],
  ["nudge", "Nudge: also prompt the agents"],
  ["assign", "Assign: also start workers and finish items"],
];

const DECISIONS_SHOWN = 20;

/** @param {string} id */
const seatOf = (id) => api("GET /workspaces/{id}/seat", { id });

/**
 * @param {Api.Workspace} workspace
 * @param {AbortSignal} signal
 */
export const seatHeading = ({ id, name, path }, signal) =>
  region(
    signal,
    async () => ({ ...(await seatOf(id)), lines: [] }),
    (seat) =>
      heading(
        name,
        [
          seat.occupied ? badge(`Seated, may ${seat.powers}`, "good") : badge("Empty seat"),
          h("span.grow.clip", { title: path }, path),
        ],
        can("run") &&
          seat.occupied && [button("Powers", () => change(id, seat)), button("Stand down", () => standDown(id, seat))],
      ),
    { live: true },
  );

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function desk(id, signal) {
  const cards = askCards(false);
  const asks = region(
    signal,
    async () => (await api("GET /projects")).projects.filter((each) => each.id === id).flatMap(asksOf),
    cards,
    { live: true },
  );
  /** @param {[Api.Seat, Api.Needs]} found */
  function record([{ occupied, lines }, { needs }]) {
    const decided = needs.filter((need) => need.doneAt).slice(0, DECISIONS_SHOWN);
    return [
      !occupied && vacancy(id),
      (occupied || lines.length > 0) &&
        section(
          "From the seat",
          lines.length
            ? entries(lines, (line) => ({ head: line.text, actions: h("small", {}, time(line.at)) }))
            : empty(
                "chat",
                "Nothing to report yet",
                "The seat writes a line here each round. A new report, queue item or answer wakes it.",
              ),
        ),
      decided.length > 0 &&
        section(
          "Your decisions",
          entries(decided, (need) => ({
            head: h("span.muted", {}, need.text),
            body: need.outcome,
            actions: h("small", {}, time(need.doneAt ?? need.created)),
          })),
        ),
    ];
  }
  const load = () => Promise.all([seatOf(id), api("GET /workspaces/{id}/seat/needs", { id })]);
  return [asks, region(signal, load, record, { live: true })];
}

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function seatTalk(id, signal) {
  let leaving = new AbortController();
  /** @param {string | null} session */
  function render(session) {
    leaving.abort();
    leaving = new AbortController();
    const seated = AbortSignal.any([signal, leaving.signal]);
    return session
      ? talk(new LiveSession(session, seated), seated, { invitation: "Tell the seat what you want" })
      : page(vacancy(id));
  }
  return region(signal, async () => (await seatOf(id)).sessionId, render, { live: true });
}

/** @param {string} id */
const vacancy = (id) =>
  empty(
    "person",
    "The seat is empty",
    "The seat is an agent that writes no code. It hands the queue out to workers, reads their reports, and asks you what it cannot decide.",
    can("run") && [button("Seat an agent", () => seat(id), "primary"), button("Adopt a session", () => adopt(id))],
  );

/** @param {string} id */
async function seat(id) {
  const fields = [
    textarea("goal", "Goal", { placeholder: "Your first words to it" }),
    select("powers", "Powers", POWERS),
    select("profile", "Model", [["", "As the policy says"], ...(await profileOptions())]),
  ];
  ask("Seat an agent", fields, "Seat", (values) => api("POST /workspaces/{id}/seat", { id }, values.under("")));
}

/** @param {string} id */
async function adopt(id) {
  const { sessions = [] } = await api("GET /workspaces/{id}", { id });
  const plain = sessions.filter((each) => !each.task_type && !ownerOf(each.id));
  const hint = plain.length
    ? "From its next turn it has only the seat's tools."
    : "This workspace has no session that could be adopted.";
  const fields = [
    select(
      "sessionId",
      "Session",
      plain.map((each) => [each.id, each.title ?? each.id]),
      { required: true },
      hint,
    ),
    select("powers", "Powers", POWERS),
  ];
  ask("Adopt a session", fields, "Adopt", (values) =>
    api("POST /workspaces/{id}/seat/adopt", { id }, values.under("")),
  );
}

/**
 * @param {string} id
 * @param {Api.Seat} seat
 */
async function change(id, { powers, profile, next }) {
  const hint = `A new one stops the running turn, and keeps the conversation.${next ? ` The policy would now choose ${next}.` : ""}`;
  const fields = [
    select("powers", "Powers", POWERS, { value: powers }, "They hold at once, even within a turn."),
    select("profile", "Model", [["", `As now: ${profile ?? "the default"}`], ...(await profileOptions())], {}, hint),
  ];
  ask("The seat's powers", fields, "Save", (values) => api("PATCH /workspaces/{id}/seat", { id }, values.under("")));
}

/**
 * @param {string} id
 * @param {Api.Seat} seat
 */
const standDown = (id, { adopted }) =>
  confirm(
    "Stand the seat down?",
    `${adopted ? "Its session goes back to being a plain one" : "Its conversation is deleted"}. Workers go on, and the queue, rules and decisions stay.`,
    "Stand down",
    () => api("DELETE /workspaces/{id}/seat", { id }),
  );
