import { api } from "../lib/api.js";
import { follow } from "../lib/stream.js";
import { Transcript } from "./transcript.js";

/** A session's transcript, kept up to date. Those who watch are told once a frame at most. */
export class LiveSession {
  transcript = new Transcript();
  /** @type {Error | null} Why the stream has ended for good. */
  refusal = null;
  #changes = new EventTarget();
  #frame = 0;

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   */
  constructor(id, signal) {
    this.id = id;
    const { promise, resolve } = Promise.withResolvers();
    /** Settles when the stream has first opened. */
    this.connected = promise;
    follow("GET /sessions/{id}/events", { id }, signal, {
      event: (/** @type {Api.Event} */ event, fromSnapshot) => this.#take(event, fromSnapshot),
      link: (connected) => {
        if (connected) {
          resolve(null);
          this.#take({ type: "text_clear" }, false); // A new connection is sent the whole draft, if there still is one.
        }
      },
      refused: (refusal) => {
        this.refusal = refusal;
        this.#announce();
      },
    });
  }

  /**
   * @param {AbortSignal} signal
   * @param {(transcript: Transcript) => void} draw called now, and after each change
   */
  watch(signal, draw) {
    this.#changes.addEventListener("changed", () => draw(this.transcript), { signal });
    draw(this.transcript);
  }

  /**
   * @param {Api.Event} event
   * @param {boolean} fromSnapshot
   */
  #take(event, fromSnapshot) {
    if (fromSnapshot && event.type === "error") {
      this.#recallFailure();
    } else {
      this.transcript.apply(event);
      this.#announce();
    }
  }

  /** A snapshot ends with recent errors, however much has gone well since. Only that of the last turn still matters. */
  async #recallFailure() {
    const result = await api("GET /sessions/{id}/result", { id: this.id }).catch(() => null);
    const { items, busy } = this.transcript;
    if (result?.last_error && !busy && items.at(-1)?.kind !== "failure") {
      items.push({ kind: "failure", text: result.last_error });
      this.#announce();
    }
  }

  #announce() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#changes.dispatchEvent(new Event("changed"));
    });
  }
}
