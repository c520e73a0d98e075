import { writes } from "./api.js";
import { follow } from "./stream.js";

const LEAST_GAP_MS = 1000;

/** The gap is also this many times what the work took, so that a costly listing is asked for less often. */
const REST_FACTOR = 10;
const LONGEST_GAP_MS = 15_000;

/** Lets whoever wrote leave the page first, as after a deletion. */
const SETTLE_MS = 30;

/** Fires "changed" when a session or a task of the namespace may have, with its id where that is known. */
const feed = new EventTarget();

/** @param {(connected: boolean) => void} onLink */
export function followFeed(onLink) {
  const announce = (/** @type {string | null} */ id) => feed.dispatchEvent(new CustomEvent("changed", { detail: id }));
  follow("GET /events", {}, new AbortController().signal, {
    event: (/** @type {Api.FeedEvent} */ event) => announce(event.id),
    link(connected) {
      onLink(connected);
      if (connected) {
        announce(null); // The feed has no replay.
      }
    },
  });
}

/**
 * @typedef {object} Cadence
 * @property {boolean | string} [live] whether to follow the feed, or the one id to follow on it
 * @property {() => boolean} [polling] while this holds, goes on every two seconds, for what the feed does not tell
 */

/**
 * Does the work now, and again after each write of this tab's. Runs never overlap, and however busy the feed is, it
 * brings one a second at most. Returns a way to ask for another.
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} work which must not fail
 * @param {Cadence} cadence
 */
export function watch(signal, work, { live = false, polling } = {}) {
  let running = false;
  let owed = false;
  let timer = 0;
  let gap = LEAST_GAP_MS;

  async function now() {
    owed = true;
    if (!running) {
      running = true;
      while (owed && !signal.aborted) {
        owed = false;
        clearTimeout(timer);
        timer = 0;
        const began = performance.now();
        await work();
        gap = Math.min(LONGEST_GAP_MS, Math.max(LEAST_GAP_MS, REST_FACTOR * (performance.now() - began)));
      }
      running = false;
      if (polling?.() && !document.hidden) {
        after(2 * LEAST_GAP_MS);
      }
    }
  }

  /** @param {number} ms */
  function after(ms) {
    timer ||= signal.aborted ? 0 : setTimeout(now, ms);
  }

  /** @param {Event} event */
  function heard(event) {
    const id = /** @type {CustomEvent<string | null>} */ (event).detail;
    if (id === live) {
      now();
    } else if (live === true || (live && id === null)) {
      after(gap);
    }
  }

  writes.addEventListener("changed", () => setTimeout(now, SETTLE_MS), { signal });
  feed.addEventListener("changed", heard, { signal });
  now();
  return now;
}
