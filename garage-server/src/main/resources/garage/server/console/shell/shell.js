import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { ago } from "../lib/format.js";
import { can, me, namespaceId, namespaceUrl, signOut } from "../lib/identity.js";
import { followFeed, watch } from "../lib/watch.js";
import { PAGES } from "../pages.js";
import { waiting } from "../pages/overview.js";
import { iconButton } from "../ui/buttons.js";
import { icon } from "../ui/icons.js";
import { listenForKeys, showShortcuts } from "./keyboard.js";
import { openPalette } from "./palette.js";
import { route } from "./router.js";
import { toggleTheme } from "./theme.js";

const FOREVER = new AbortController().signal;

/** The sidebar and the place for pages. */
export function shell() {
  const main = h("main", { tabindex: -1 });
  const offline = h("div.offline", { role: "status", hidden: true }, h("span.spinner", {}), "Reconnecting…");
  const side = sidebar();
  const scrim = h("div.scrim", { onclick: () => showMenu(false) });
  const showMenu = (/** @type {boolean} */ open) => side.classList.toggle("open", open);
  const top = h(
    "header.topbar",
    {},
    iconButton("menu", "Menu", () => showMenu(true)),
    brand(),
    iconButton("search", "Search", openPalette),
  );
  route(main, (section) => {
    showMenu(false);
    for (const link of side.querySelectorAll("nav a")) {
      link.ariaCurrent = link.getAttribute("href") === `#/${section}` ? "page" : null;
    }
  });
  followFeed((connected) => (offline.hidden = connected));
  listenForKeys();
  setInterval(ageTimes, 30_000);
  const skip = h("button.button.skip", { onclick: () => main.focus() }, "Skip to the content");
  return h("div.shell", {}, skip, top, side, scrim, main, offline);
}

const brand = () =>
  h("a.brand", { href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Garage");

function sidebar() {
  const groups = Map.groupBy(
    PAGES.filter((page) => page.nav && can(page.scope)),
    (page) => page.nav?.group,
  );
  /** @param {Page} page */
  const link = ({ path, title, nav }) =>
    h("a", { href: `#/${path}` }, nav && icon(nav.icon), title, path === "" && waitingCount());
  return h(
    "aside.sidebar",
    {},
    brand(),
    namespaceSwitch(),
    h("button.find", { onclick: openPalette }, icon("search"), "Search", h("kbd", {}, "Ctrl K")),
    h(
      "nav",
      { "aria-label": "Pages" },
      [...groups].map(([group, pages]) => [group && h("h2", {}, group), pages.map(link)]),
    ),
    h(
      "footer",
      {},
      h("div.who", {}, h("strong", {}, me.user ?? "Local user"), me.scopes?.join(", ") ?? "Auth is off"),
      iconButton("keyboard", "Keyboard shortcuts", showShortcuts),
      iconButton("contrast", "Switch between light and dark", toggleTheme),
      me.authenticated && iconButton("exit", "Sign out", () => signOut()),
    ),
  );
}

function namespaceSwitch() {
  /** @type {HTMLSelectElement} */
  const choice = h(
    "select",
    { name: "namespace", disabled: !can("admin"), onchange: () => location.assign(namespaceUrl(choice.value)) },
    h("option", {}, namespaceId()),
  );
  if (can("admin")) {
    const list = async () => {
      const { namespaces } = await api("GET /namespaces");
      fill(
        choice,
        namespaces.map(({ id, name }) => h("option", { value: id }, name)),
      );
      choice.value = namespaceId();
    };
    watch(FOREVER, () => list().catch(() => {}));
  }
  return h("label.namespace", {}, h("span", {}, "Namespace"), choice);
}

function waitingCount() {
  const badge = h("span.count", { hidden: true, title: "Waiting for a person" });
  const recount = async () => {
    const { total } = await waiting(1);
    badge.textContent = String(total);
    badge.hidden = total === 0;
  };
  // While the server is away the last count stands, under the notice that says so.
  watch(FOREVER, () => recount().catch(() => {}), { live: true });
  return badge;
}

function ageTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = ago(time.dateTime);
  }
}
