import { h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { icon } from "./icons.js";

/**
 * A button that takes no second click while its work runs, and reports a failure.
 * @param {Child} label
 * @param {() => unknown} work
 * @param {"plain" | "primary" | "danger" | "quiet"} look
 */
export function button(label, work, look = "plain") {
  const element = h(`button.button.${look}`, { type: "button", onclick: run }, label);
  /** @param {MouseEvent} event */
  async function run(event) {
    // The second half of a double click may land on the next request's Approve.
    if (element.ariaDisabled !== "true" && event.detail < 2) {
      element.ariaDisabled = "true";
      await attempt(work);
      element.ariaDisabled = null;
    }
  }
  return element;
}

/**
 * @param {import("./icons.js").Icon} symbol
 * @param {string} label
 * @param {() => unknown} work
 */
export function iconButton(symbol, label, work) {
  return Object.assign(button(icon(symbol), work, "quiet"), { title: label, ariaLabel: label });
}

/**
 * The page's way to make one more of what it lists, which `n` presses too.
 * @param {string} label
 * @param {() => unknown} work
 */
export function newButton(label, work) {
  return Object.assign(button([icon("plus"), label], work, "primary"), { ariaKeyShortcuts: "n" });
}

/** @param {string} text */
export function copyButton(text) {
  return iconButton("copy", "Copy", async () => {
    if (!navigator.clipboard) {
      throw new Error("The browser lets a page copy only over HTTPS or on localhost. Select the text instead.");
    }
    await navigator.clipboard.writeText(text);
    toast("Copied");
  });
}

/**
 * Runs what a person has asked for, and tells them if it fails.
 * @param {() => unknown} work
 */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toast(messageOf(error), true);
  }
}

/** @param {string} message */
export function toast(message, failed = false) {
  document.querySelector(".toast")?.remove();
  const note = h(
    "div.toast",
    { popover: "manual", role: failed ? "alert" : "status" },
    failed && icon("alert"),
    message,
  );
  document.body.append(note);
  note.showPopover(); // Which puts it above any dialog.
  setTimeout(() => note.remove(), failed ? 8000 : 2500);
}
