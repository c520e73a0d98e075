import { ApiError, request } from "./api.js";

/** The server pings every five seconds. */
const SILENCE_MS = 20_000;
const LONGEST_PAUSE_MS = 3000;

/**
 * @template E
 * @typedef {object} Follower
 * @property {(event: E, fromSnapshot: boolean) => void} event
 * @property {(connected: boolean) => void} link
 * @property {(refusal: ApiError) => void} [refused] after which nothing more is tried
 */

/**
 * Reads server-sent events until the signal fires, going on from the last cursor after any break. A hidden tab lets go
 * of its connection, since a browser has only six for each HTTP/1.1 server.
 * @template E
 * @param {Api.Route} route
 * @param {Api.Params} params
 * @param {AbortSignal} signal
 * @param {Follower<E>} follower
 */
export async function follow(route, params, signal, follower) {
  /** @type {number | undefined} */
  let cursor;
  for (let failures = 0; !signal.aborted; failures++) {
    await visible();
    const attempt = new AbortController();
    const drop = () => attempt.abort();
    let watchdog = setTimeout(drop, SILENCE_MS);
    document.addEventListener("visibilitychange", drop, { signal: attempt.signal });
    try {
      const either = AbortSignal.any([signal, attempt.signal]);
      const response = await request(route, { ...params, after: cursor }, { signal: either });
      follower.link(true);
      for await (const lines of linesOf(response)) {
        failures = 0;
        clearTimeout(watchdog);
        watchdog = setTimeout(drop, SILENCE_MS);
        for (const line of lines.filter((each) => each.startsWith("data:"))) {
          const frame = JSON.parse(line.slice("data:".length));
          const fromSnapshot = cursor === undefined;
          cursor = frame.cursor ?? cursor;
          follower.event(frame.event, fromSnapshot);
        }
      }
    } catch (error) {
      if (!(error instanceof ApiError)) {
        reportError(error);
      } else if (error.status === 400 && cursor !== undefined) {
        cursor = undefined; // The log is shorter than it was, as after a restore: start from a snapshot.
      } else if (!error.mayPass) {
        return follower.refused?.(error);
      }
    } finally {
      clearTimeout(watchdog);
      drop();
    }
    if (!signal.aborted && !document.hidden) {
      follower.link(false);
      await new Promise((resume) => setTimeout(resume, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS)));
    }
  }
}

/**
 * The whole lines of each chunk. A broken connection only ends them.
 * @param {Response} response
 */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let begun = "";
  for (let chunk; (chunk = await reader?.read().catch(() => null))?.value;) {
    const lines = String(chunk?.value).split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    yield lines;
  }
}

async function visible() {
  while (document.hidden) {
    await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}
