import { api } from "../lib/api.js";
import { h, keyed } from "../lib/dom.js";
import { cost, count, plural, tokens } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { href, sessionHref } from "../lib/links.js";
import { handoffCard, needCard, ruleCard, slotCard } from "../session/question.js";
import { button, newButton } from "../ui/buttons.js";
import { icon } from "../ui/icons.js";
import { empty, figure, heading, section } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { entitle, newSession, sessionTable } from "./sessions.js";
import { taskTable } from "./tasks.js";

const SHOWN = 6;

/**
 * @typedef {{ id: string, title: string, href: string }
 *   & ({ slot: Api.Slot } | { question: Api.Question } | { need: Api.Need } | { rule: Api.Rule })} Ask
 */

/** @param {Visit} visit */
export function overview({ signal }) {
  const cards = askCards(true);
  const spend = region(
    signal,
    async () => (await api("GET /usage", { from: new Date().toISOString().slice(0, 10) })).totals,
    (today) => figure("Spent today", cost(today), `${tokens(today)} tokens since midnight UTC`, "#/usage"),
    { live: true },
  );
  const all = (/** @type {string} */ to) => h("a.more", { href: to }, "See all");

  /** @param {Awaited<ReturnType<typeof load>>} now */
  const render = ({ asks, asking, running, sessions, tasks }) => [
    h(
      "div.figures",
      {},
      figure("Needs you", count(asking), "Approvals and questions", "#/sessions?state=needs_input"),
      figure("Working", count(running.total), `of ${plural(sessions.total, "session")}`, "#/sessions?state=busy"),
      figure("Tasks", count(tasks.total), "Submitted in all", "#/tasks"),
      spend,
    ),
    asks.length > 0 && section("Needs you", cards(asks), asking > asks.length && all("#/sessions?state=needs_input")),
    running.total > 0 && section("Working now", sessionTable(running.sessions), all("#/sessions?state=busy")),
    tasks.total > 0 && section("Latest tasks", taskTable(tasks.tasks), all("#/tasks")),
    sessions.total > 0 && section("Latest sessions", sessionTable(sessions.sessions), all("#/sessions")),
    sessions.total + tasks.total + asking === 0 && welcome(),
  ];

  return h(
    "div.page",
    {},
    heading(
      "Overview",
      "What is running, and what is waiting for a person.",
      can("run") && [h("a.button", { href: "#/tasks/new" }, "New task"), newButton("New session", () => newSession())],
    ),
    region(signal, load, render, { live: true }),
  );
}

/** @param {boolean} linked whether each card says where it comes from */
export const askCards = (linked) =>
  keyed(
    (/** @type {Ask} */ ask) => JSON.stringify({ ...ask, title: undefined }),
    (ask) => {
      const origin = linked && h("a.origin", { href: ask.href }, h("span.clip", {}, ask.title), icon("chevron"));
      if ("slot" in ask) {
        return slotCard(ask.id, ask.slot, origin);
      } else if ("question" in ask) {
        return handoffCard(ask.id, ask.question, origin);
      }
      return "need" in ask ? needCard(ask.id, ask.need, origin) : ruleCard(ask.rule, origin);
    },
  );

/**
 * @param {Api.Project} project
 * @returns {Ask[]}
 */
export function asksOf({ id, name, needs, pendingRules }) {
  const from = { id, title: name, href: href("projects", id) };
  return [...needs.map((need) => ({ ...from, need })), ...pendingRules.map((rule) => ({ ...from, rule }))];
}

/**
 * The sessions that have a slot open, the delegations that have stopped to ask, and what the seats ask.
 * @param {number} limit
 */
export async function waiting(limit) {
  const [open, delegations, { projects }] = await Promise.all([
    api("GET /sessions", { needs_input: true, limit }),
    api("GET /tasks", { type: "delegate", status: "needs_input" }),
    api("GET /projects"),
  ]);
  const parked = delegations.tasks.filter((task) => task.questions[0]?.id === "handoff");
  const seats = projects.flatMap(asksOf);
  return {
    sessions: open.sessions,
    parked: parked.slice(0, limit),
    seats,
    total: open.total + parked.length + seats.length,
  };
}

async function load() {
  const [open, running, sessions, tasks] = await Promise.all([
    waiting(SHOWN),
    api("GET /sessions", { state: "busy", needs_input: false, limit: SHOWN }),
    api("GET /sessions", { limit: SHOWN }),
    api("GET /tasks", { limit: SHOWN }),
  ]);
  await entitle([...open.sessions, ...running.sessions, ...sessions.sessions]);
  const slots = await Promise.all(
    // Oldest first, so that a new card does not move a button that someone is about to press.
    open.sessions.toReversed().map(async (session) => {
      const { id, title } = session;
      const found = await api("GET /sessions/{id}/slots", { id });
      return found.slots.map((slot) => ({ id, title: title ?? id, href: sessionHref(session), slot }));
    }),
  );
  /** @type {Ask[]} */
  const asks = [
    ...slots.flat(),
    ...open.parked.map(({ id, title, questions }) => ({
      id,
      title: title ?? id,
      href: href("tasks", id),
      question: questions[0],
    })),
    ...open.seats,
  ];
  return { asks, asking: open.total, running, sessions, tasks };
}

const welcome = () =>
  empty(
    "home",
    "Nothing has run here yet",
    "Start a session to work with an agent, or submit a task and collect a result that Garage has checked. " +
      "Either needs a model: a provider's key in the server's environment, or one stored under Models.",
    can("run") && button("Start a session", () => newSession(), "primary"),
    h("a.button", { href: "#/models" }, "Set up a model"),
  );
