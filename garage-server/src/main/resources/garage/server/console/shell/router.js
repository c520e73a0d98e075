import { fill, h } from "../lib/dom.js";
import { can } from "../lib/identity.js";
import { PAGES } from "../pages.js";
import { empty, failure } from "../ui/parts.js";

/**
 * Shows the page that the address names, now and whenever that changes.
 * @param {HTMLElement} main
 * @param {(section: string) => void} onVisit
 */
export function route(main, onVisit) {
  let leaving = new AbortController();

  async function visit() {
    leaving.abort();
    leaving = new AbortController();
    const { signal } = leaving;
    const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
    const [section, id = ""] = path.split("/");
    const page = PAGES.find((each) => each.path === path) ?? PAGES.find((each) => each.path === `${section}/:id`);
    document.title = `${page?.title ?? "Not found"} · Garage`;
    document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
    onVisit(section);
    main.replaceChildren();
    /** @type {Child} */
    let content;
    try {
      content = !page
        ? deadEnd("There is no such page", "Check the address.")
        : !can(page.scope)
          ? deadEnd("This page is not for your key", `It needs the ${page.scope} scope.`)
          : await page.render({ id: decodeURIComponent(id), query: new URLSearchParams(query), signal });
    } catch (error) {
      content = h("div.page", {}, failure(error), h("div", {}, h("button.button", { onclick: visit }, "Try again")));
    }
    if (!signal.aborted) {
      fill(main, content);
      main.scrollTop = 0;
      if (!document.querySelector("dialog[open]")) {
        main.focus({ preventScroll: true });
      }
    }
  }

  addEventListener("hashchange", visit);
  visit();
}

/**
 * @param {string} title
 * @param {string} text
 */
const deadEnd = (title, text) =>
  h("div.page", {}, empty("search", title, text, h("a.button", { href: "#/" }, "Go to the overview")));
