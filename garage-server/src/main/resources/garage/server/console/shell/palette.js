import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { href, sessionHref } from "../lib/links.js";
import { PAGES } from "../pages.js";

import { dialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";

/** @typedef {{ label: Child, note: string, icon: import("../ui/icons.js").Icon, href: string }} Hit */

/** Finds pages, agents, sessions and tasks by name, and what has been said by its words. */
export function openPalette() {
  const list = h("div.hits", { id: "hits", role: "listbox" });
  const box = h("input", {
    role: "combobox",
    "aria-controls": "hits",
    "aria-expanded": "true",
    "aria-label": "Search",
    placeholder: "A page, agent, session or task, or words that were said",
    autofocus: true,
    oninput: search,
    onkeydown: steer,
  });
  const frame = dialog("Search", [box, list]);
  frame.classList.add("palette");
  let at = 0;
  const crew = api("GET /agents").then(
    ({ agents }) => agents,
    () => [],
  );

  async function search() {
    const text = box.value.trim();
    show(pagesLike(text));
    if (text) {
      const [agents, named, said] = await Promise.all([
        crew,
        api("GET /sessions", { q: text, limit: 8 }).catch(() => null),
        [...text].length >= 3 ? api("GET /search", { q: text, limit: 20 }).catch(() => null) : null,
      ]);
      if (text === box.value.trim()) {
        show([
          ...pagesLike(text),
          ...agents.filter((agent) => place(text, agent.name) >= 0).map(agentHit),
          ...(named?.sessions ?? []).map(sessionHit),
          ...(said?.results ?? []).map((result) => saidHit(result, text, agents)),
        ]);
      }
    }
  }

  /** @param {Hit[]} hits */
  function show(hits) {
    const links = hits.map((hit, index) =>
      h(
        "a",
        { id: `hit-${index}`, role: "option", href: hit.href, tabindex: -1, onclick: () => frame.close() },
        icon(hit.icon),
        h("span.grow.clip", {}, hit.label),
        h("small", {}, hit.note),
      ),
    );
    fill(list, links.length ? links : h("p.muted", {}, "Nothing was found."));
    select(0);
  }

  /** @param {number} index */
  function select(index) {
    const links = list.querySelectorAll("a");
    at = (index + links.length) % links.length;
    links.forEach((link, each) => (link.ariaSelected = String(each === at)));
    links[at]?.scrollIntoView({ block: "nearest" });
    box.setAttribute("aria-activedescendant", links[at]?.id ?? "");
  }

  /** @param {KeyboardEvent} event */
  function steer(event) {
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      select(at + (event.key === "ArrowDown" ? 1 : -1));
    } else if (event.key === "Enter") {
      event.preventDefault();
      list.querySelectorAll("a")[at]?.click();
    }
  }

  search();
}

/**
 * @param {string} text
 * @returns {Hit[]}
 */
const pagesLike = (text) =>
  PAGES.filter((page) => !page.path.endsWith(":id") && can(page.scope))
    .filter((page) => place(text, page.title) >= 0)
    .map((page) => ({ label: page.title, note: "Page", icon: page.nav?.icon ?? "plus", href: `#/${page.path}` }));

/**
 * @param {Api.Session} session
 * @returns {Hit}
 */
const sessionHit = (session) => ({
  label: session.title ?? session.id,
  note: session.task_type ? "Task" : "Session",
  icon: session.task_type ? "task" : "chat",
  href: sessionHref(session),
});

/**
 * @param {Api.NamedAgent} agent
 * @returns {Hit}
 */
const agentHit = ({ id, name }) => ({ label: name, note: "Agent", icon: "person", href: href("agents", id) });

/**
 * @param {Api.SearchResult} result
 * @param {string} text
 * @param {Api.NamedAgent[]} agents
 * @returns {Hit}
 */
function saidHit({ sessionId: id, agentId, role, snippet }, text, agents) {
  const from = place(text, snippet);
  const [before, to] = [snippet.slice(0, from), from + text.length];
  const name = agents.find((agent) => agent.id === agentId)?.name ?? "an agent";
  return {
    // The line is clipped, so the match is brought near its start.
    label:
      from < 0
        ? snippet
        : [from > 20 ? `…${before.slice(-18)}` : before, h("mark", {}, snippet.slice(from, to)), snippet.slice(to)],
    note: `Said ${role === "user" ? "to" : "by"} ${name}`,
    icon: "search",
    href: sessionHref({ id }),
  };
}

/**
 * @param {string} part
 * @param {string} whole
 */
const place = (part, whole) => whole.toLowerCase().indexOf(part.toLowerCase());
