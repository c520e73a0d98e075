import { ApiError } from "../lib/api.js";
import { fill, h, outlet } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { watch } from "../lib/watch.js";
import { button } from "./buttons.js";
import { failure } from "./parts.js";

const PAGE_SIZE = 50;

/** A click is lost if its target is replaced between the press and the release. */
async function pointerAtRest() {
  for (let tries = 0; tries < 20 && document.querySelector("main :active"); tries++) {
    await new Promise((resume) => setTimeout(resume, 50));
  }
}

/**
 * Part of a page that loads its own data, and keeps it fresh. Through an outage it shows what it last had.
 * @template T
 * @param {AbortSignal} signal
 * @param {() => Promise<T>} load
 * @param {(data: T) => Child} render
 * @param {import("../lib/watch.js").Cadence} [cadence]
 */
export function region(signal, load, render, cadence) {
  const content = outlet(render);
  const problem = h("div.outlet", {}, h("div.skeleton", { role: "status", "aria-label": "Loading" }));
  let loaded = false;
  const refresh = watch(signal, update, cadence);

  async function update() {
    try {
      const data = await load();
      await pointerAtRest();
      content.show(data);
      loaded = true;
      fill(problem);
    } catch (error) {
      if (!(loaded && cadence?.live && error instanceof ApiError && error.mayPass)) {
        fill(problem, failure(error), h("div", {}, button("Try again", refresh)));
      }
    }
  }

  return Object.assign(h("div.outlet", {}, problem, content.node), { refresh });
}

/**
 * A listing of any length, a page at a time. Call `restart` when its filter has changed.
 * @template {{ id: string }} T
 * @param {AbortSignal} signal
 * @param {(page: { limit: number, before?: string }) => Promise<{ items: T[], total?: number }>} load
 * @param {(items: T[]) => Child} render
 * @param {import("../lib/watch.js").Cadence} [cadence]
 */
export function listing(signal, load, render, cadence) {
  /** @type {string[]} The last id of each page before this one. */
  let trail = [];

  /** @returns {Promise<{ items: T[], total?: number, skipped: number }>} */
  async function page() {
    const [before, skipped] = [trail.at(-1), trail.length * PAGE_SIZE];
    try {
      return { ...(await load({ limit: PAGE_SIZE, before })), skipped };
    } catch (error) {
      if (before && error instanceof ApiError && error.status === 400) {
        trail.pop(); // That item has left the listing.
        return page();
      }
      throw error;
    }
  }

  /** @param {string[]} next */
  async function turn(next) {
    trail = next;
    await node.refresh();
    node.closest("main")?.scrollTo(0, 0);
  }

  /** @param {Awaited<ReturnType<typeof page>>} shown */
  function pager({ items, total, skipped }) {
    const end = skipped + items.length;
    const earlier = trail.slice(0, skipped / PAGE_SIZE);
    return h(
      "footer.row.pager",
      {},
      h("span.grow.muted", {}, `${count(skipped + 1)}–${count(end)}${total ? ` of ${count(total)}` : ""}`),
      skipped > 0 && button("Previous", () => turn(earlier.slice(0, -1))),
      end < (total ?? Infinity) &&
        items.length === PAGE_SIZE &&
        button("Next", () => turn([...earlier, items[PAGE_SIZE - 1].id])),
    );
  }

  const node = region(
    signal,
    page,
    (shown) => [
      render(shown.items),
      (shown.skipped > 0 || (shown.total ?? shown.items.length + 1) > PAGE_SIZE) && pager(shown),
    ],
    cadence,
  );
  return Object.assign(node, { restart: () => turn([]) });
}
