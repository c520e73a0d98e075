import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { attempt, button, iconButton, toast } from "../ui/buttons.js";
import { options } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { dataUrl } from "../ui/preview.js";

/** @type {import("../ui/form.js").Option[]} */
export const MODES = [
  ["normal", "Ask before changes"],
  ["auto", "Ask if destructive"],
  ["bypass", "Never ask"],
];

/**
 * The message box. While a turn runs, a message steers it, or waits behind it.
 * @param {import("./live.js").LiveSession} live
 * @param {AbortSignal} signal
 * @param {object} to
 * @param {Api.PermissionMode} [to.mode] the session's, if it is to be changed here
 * @param {(message: object) => Promise<unknown>} [to.post] a route that also starts the session anew if it is gone
 * @param {string} [to.invitation]
 * @param {boolean} [to.room] whose transcript would have neither a steer nor an image
 */
export function composer(
  live,
  signal,
  { mode: initialMode, post, invitation = "Tell the agent what to do", room = false },
) {
  const { id } = live;
  const draftKey = `garage.draft.${location.search}.${id}`;
  const images = attachments();
  /** @type {HTMLTextAreaElement} */
  const box = h(
    "textarea",
    {
      name: "message",
      rows: 1,
      "aria-label": "Message",
      "aria-keyshortcuts": "/",
      oninput: () => sessionStorage.setItem(draftKey, box.value.slice(0, 100_000)),
      onpaste: (/** @type {ClipboardEvent} */ event) => room || images.add(event.clipboardData?.files),
      onkeydown,
    },
    sessionStorage.getItem(draftKey),
  );
  const send = button([icon("send"), "Send"], () => submit(false), "primary");
  const steer = button([icon("send"), "Steer"], () => submit(true), "primary");
  const queue = button("Queue", () => submit(false));
  const stop = button([icon("stop"), "Stop"], () => api("POST /sessions/{id}/abort", { id }));
  steer.title = "Join the running turn before its next model call";
  queue.title = "Run after this turn";

  let knownMode = initialMode;
  const mode = h("select", { name: "mode", "aria-label": "Permissions", onchange: setMode }, options(MODES, knownMode));

  async function setMode() {
    await attempt(async () => {
      knownMode = (await api("POST /sessions/{id}/permission-mode", { id }, { mode: mode.value })).permission_mode;
    });
    mode.value = knownMode ?? "";
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      (steer.hidden ? send : steer).click();
    }
  }

  /** @param {boolean} steering */
  async function submit(steering) {
    const [text, busy] = [box.value, live.transcript.busy];
    if (text.trim() && !box.readOnly) {
      box.readOnly = true;
      try {
        const message = { text, steer: steering, images: await images.encoded() };
        await (post?.(message) ?? api("POST /sessions/{id}/messages", { id }, message));
      } finally {
        box.readOnly = false;
      }
      box.value = "";
      images.clear();
      sessionStorage.removeItem(draftKey);
      if (live.refusal) {
        dispatchEvent(new Event("hashchange")); // There is a session to follow again.
      } else if (busy) {
        toast(steering ? "The agent will read it before its next step" : "It will run after this turn");
      }
    }
    box.focus();
  }

  live.watch(signal, ({ busy, mode: told }) => {
    send.hidden = busy && !room;
    steer.hidden = queue.hidden = !send.hidden;
    stop.hidden = !busy;
    box.placeholder = send.hidden ? "Steer the agent while it works" : invitation;
    if (told && told !== knownMode) {
      mode.value = knownMode = told;
    }
  });
  const controls = h(
    "div.row",
    {},
    !room && images.control,
    initialMode && mode,
    h("span.grow", {}),
    stop,
    queue,
    steer,
    send,
  );
  return h("div.composer", {}, images.list, box, controls);
}

function attachments() {
  /** @type {File[]} */
  let files = [];
  const list = h("div.row", {});
  /** @type {HTMLInputElement} */
  const picker = h("input", {
    type: "file",
    accept: "image/png, image/jpeg, image/gif, image/webp",
    multiple: true,
    hidden: true,
    onchange: () => add(picker.files),
  });

  /** @param {File[]} next */
  function set(next) {
    files = next;
    picker.value = "";
    fill(
      list,
      files.map((file) => button([file.name, icon("close")], () => set(files.filter((other) => other !== file)))),
    );
  }

  /** @param {FileList | null | undefined} more */
  function add(more) {
    set([...files, ...[...(more ?? [])].filter((file) => file.type.startsWith("image/"))]);
  }

  const encode = async (/** @type {File} */ file) => ({
    media_type: file.type,
    data: (await dataUrl(file)).split(",")[1],
  });
  return {
    list,
    add,
    control: [picker, iconButton("image", "Attach images", () => picker.click())],
    clear: () => set([]),
    encoded: () => Promise.all(files.map(encode)),
  };
}
