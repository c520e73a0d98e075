import { fill, h, keyed, outlet } from "../lib/dom.js";
import { moment, plural } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { code } from "../ui/code.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { empty, failure, fold } from "../ui/parts.js";
import { slotCard } from "./question.js";
import { toolCall } from "./tool.js";

/** @import { Item, Transcript } from "./transcript.js" */

const ITEMS_AT_ONCE = 200;

/**
 * A session's messages and tool calls as they come, and its open questions.
 * @param {import("./live.js").LiveSession} live
 * @param {AbortSignal} signal
 * @param {{ questions?: boolean, instead?: Child }} options `instead` takes the place of the messages and tool calls
 */
export function conversation(live, signal, { questions = true, instead } = {}) {
  const log = h("div.log", { role: "log" });
  const earlier = button("Show earlier", showEarlier);
  const draft = outlet((/** @type {string} */ text) => text && h("div.said.draft", {}, markdown(text)));
  const cards = keyed(
    (/** @type {Api.Slot} */ slot) => slot.slotId,
    (slot) => slotCard(live.id, slot),
  );
  const slots = outlet(cards);
  const footing = outlet((/** @type {string} */ state) => footingOf(state, live));
  /** @type {Item[]} */
  let all = [];
  /** @type {Item[]} Those in the log, from `first` on. */
  let drawn = [];
  let first = 0;

  function showEarlier() {
    const from = Math.max(0, first - ITEMS_AT_ONCE);
    const items = all.slice(from, first);
    const place = log.firstElementChild;
    log.prepend(...items.map((item) => itemNode(item)));
    place?.scrollIntoView({ block: "center" });
    [drawn, first] = [[...items, ...drawn], from];
    earlier.hidden = first === 0;
  }

  /** @param {Transcript} transcript */
  function drawLog(transcript) {
    if (transcript.items !== all) {
      all = transcript.items;
      [drawn, first] = [[], Math.max(0, all.length - ITEMS_AT_ONCE)];
      fill(log);
    }
    all.slice(first).forEach((item, at) => {
      const old = log.children[at];
      if (!old) {
        log.append(itemNode(item));
      } else if (item !== drawn[at]) {
        old.replaceWith(itemNode(item, old.hasAttribute("open") || undefined));
      }
      drawn[at] = item;
    });
    earlier.hidden = first === 0;
    draft.show(transcript.draft);
  }

  live.watch(signal, (transcript) => {
    if (!instead) {
      drawLog(transcript);
    }
    slots.show(questions ? transcript.slots : []);
    const state = live.refusal ? "refused" : stateOf(transcript, !instead);
    footing.show(instead && state === "empty" ? "" : state);
  });
  return h("div.conversation", {}, instead || [earlier, log, draft.node], slots.node, footing.node);
}

/**
 * Scrolls, and stays at its end as that grows, unless the person has scrolled up to read.
 * @param {HTMLElement} content
 * @param {AbortSignal} signal
 */
export function following(content, signal) {
  let pinned = true;
  let lastTop = 0;
  const toEnd = () => scroller.scrollTo(0, scroller.scrollHeight);
  const latest = button([icon("download"), "Latest"], toEnd);
  latest.classList.add("latest");
  latest.hidden = true;
  const scroller = h("div.scroller", { tabindex: 0, "aria-label": "Conversation", onscroll }, content, latest);

  function onscroll() {
    const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    pinned = atEnd || (pinned && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
    latest.hidden = pinned;
  }

  // What a person unfolds must stay where they are looking.
  content.addEventListener("click", ({ target }) => {
    pinned &&= !(target instanceof Element && target.closest("summary") && scroller.scrollTop > 0);
    requestAnimationFrame(() => requestAnimationFrame(onscroll));
  });
  const observer = new ResizeObserver(() => pinned && toEnd());
  [content, scroller].forEach((element) => observer.observe(element));
  signal.addEventListener("abort", () => observer.disconnect());
  return scroller;
}

/**
 * @param {Transcript} transcript
 * @param {boolean} drafting whether the draft is shown
 */
function stateOf({ stats, items, busy, slots, draft, activity, queued }, drafting) {
  if (!stats) {
    return "loading";
  }
  if (activity || (busy && !slots.length && !(drafting && draft))) {
    return `${activity || "Working"}…${queued ? ` ${plural(queued, "message")} queued` : ""}`;
  }
  return items.length ? "" : "empty";
}

/**
 * @param {string} state
 * @param {import("./live.js").LiveSession} live
 */
function footingOf(state, live) {
  switch (state) {
    case "refused":
      return failure(live.refusal);
    case "loading":
      return h("div.skeleton", {});
    case "empty":
      return empty(
        "chat",
        "Nothing has been said yet",
        "The agent has a sandboxed workspace, and waits for a message.",
      );
    default:
      return state && h("p.activity", { role: "status" }, h("span.spinner", {}), state);
  }
}

/**
 * @param {Item} item
 * @param {boolean} [open]
 * @returns {HTMLElement}
 */
function itemNode(item, open) {
  switch (item.kind) {
    case "tool":
      return toolCall(item.tool, open);
    case "note":
      return h("p.event", {}, item.text);
    case "failure":
      return failure(item.text);
    case "user": {
      const { text = "", meta, createdAt } = item.turn;
      // A seat's waking and a webhook's prompt end in a long line of JSON, which is for the model.
      const data = text.slice(text.lastIndexOf("\n") + 1);
      const words =
        data !== text && /^\{".*\}$/.test(data)
          ? [text.slice(0, -data.length).trimEnd(), fold("Data", () => code(data))]
          : text;
      const images = Boolean(meta?.imageCount) && h("small", {}, icon("image"), plural(meta?.imageCount ?? 0, "image"));
      return h("div.asked.verbatim", { title: moment(createdAt) }, words, images);
    }
    case "agent": {
      const { text = "", reasoning } = item.turn;
      return h("div.said", {}, reasoning && fold("Reasoning", () => markdown(reasoning)), markdown(text));
    }
  }
}
