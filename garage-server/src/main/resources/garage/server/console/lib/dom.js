/**
 * Makes an element: `h("a.button", { href, onclick }, "Text")`. Strings become text nodes, and never markup.
 * @template {string} S
 * @param {S} selector a tag name, and classes after dots
 * @param {Props} props attributes, and listeners named `on…`
 * @param {Child[]} children
 * @returns {ElementOf<S>}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), value);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  nodesOf(children).forEach((node) => element.append(node));
  return /** @type {ElementOf<S>} */ (element);
}

/**
 * Replaces what an element holds. If the focus was inside, it goes to the same control or its successor.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const wanted = nodesOf(children);
  // What stays is left attached, so that it keeps its scroll position and its selection.
  const staying = new Set(wanted);
  [...parent.childNodes].filter((node) => !staying.has(node)).forEach((node) => node.remove());
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) {
      next = next.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
  if (focused instanceof HTMLElement && focused !== parent) {
    const nameOf = (/** @type {Element} */ control) => control.getAttribute("href") ?? control.textContent;
    // A button is not given the focus anew: it might now stand for another decision.
    const successor = [...parent.querySelectorAll("a")].find((link) => nameOf(link) === nameOf(focused));
    (focused.isConnected ? focused : successor)?.focus({ preventScroll: true });
  }
}

/**
 * A place that is drawn again only when its data has changed, so that a refresh disturbs no selection or open fold.
 * @template T
 * @param {(data: T) => Child} render
 */
export function outlet(render) {
  const node = h("div.outlet", {});
  /** @type {string | null} */
  let shown = null;
  return {
    node,
    show(/** @type {T} */ data) {
      const json = JSON.stringify([data]);
      if (json !== shown) {
        shown = json;
        fill(node, render(data));
      }
    },
  };
}

/**
 * Keeps the node of each item for as long as its key is listed, and with it whatever has been typed there.
 * @template T
 * @param {(item: T) => string} keyOf
 * @param {(item: T) => Node} render
 * @returns {(items: T[]) => Node[]}
 */
export function keyed(keyOf, render) {
  /** @type {Map<string, Node>} */
  let nodes = new Map();
  return (items) => {
    nodes = new Map(items.map((item) => [keyOf(item), nodes.get(keyOf(item)) ?? render(item)]));
    return [...nodes.values()];
  };
}

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) {
    return child.flatMap(nodesOf);
  }
  if (child === false || child == null || child === "") {
    return [];
  }
  return [child instanceof Node ? child : new Text(String(child))];
}
