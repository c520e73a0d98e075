// The console in headless Chromium. Needs chromium and socat.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { until } from "./garage.mjs";
import { median, repeat, scaled, token } from "./measure.mjs";
import { call } from "./model.mjs";

// Chromium calls home whatever its flags say, so it gets a network of its own, with a relay to the server.
const LAUNCH = `socat TCP-LISTEN:4271,bind=127.0.0.1,fork,nodelay UNIX-CONNECT:relay &
  until grep -q :10AF /proc/net/tcp; do sleep 0.01; done
  chromium --headless --disable-gpu --no-proxy-server --window-size=1320,1075 --user-data-dir=profile --remote-debugging-pipe \
    $([ "$(id -u)" = 0 ] && echo --no-sandbox) about:blank`;

/** Resolves to the tab's DevTools calls, with the console signed in. */
export async function openConsole(garage, key) {
  net.createServer((near) => {
    const far = net.connect({ port: new URL(garage.url).port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [[near, far], [far, near]]) from.on("error", () => to.destroy()).pipe(to);
  }).listen(path.join(garage.root, "relay"));
  const walls = "--dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent".split(" ");
  const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
  const browser = spawn("bwrap", [...walls, "sh", "-c", LAUNCH], { cwd: garage.root, env: { PATH: process.env.PATH, HOME: garage.root }, stdio });
  let [serial, unread, sessionId] = [0, ""];
  browser.stdio[4].setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const { id, result } of messages.map((message) => JSON.parse(message))) browser.emit(`reply ${id}`, result);
  });
  const ask = async (method, params) => {
    browser.stdio[3].write(`${JSON.stringify({ id: ++serial, method, params, sessionId })}\0`);
    return (await once(browser, `reply ${serial}`))[0];
  };
  const evaluate = async (body) => (await ask("Runtime.evaluate", { expression: `(async () => {${body}})()`, awaitPromise: true, returnByValue: true }))?.result.value;
  const { targetId } = await ask("Target.createTarget", { url: "http://127.0.0.1:4271/console" });
  ({ sessionId } = await ask("Target.attachToTarget", { targetId, flatten: true }));
  await until(() => evaluate(`return !!document.querySelector("[name=key]")`), "the sign-in form");
  await evaluate(`const box = document.querySelector("[name=key]"); box.value = ${JSON.stringify(key)}; box.form.requestSubmit()`);
  await until(() => evaluate(`return !!document.querySelector(".who")`), "the overview");
  return { ask, evaluate, close: () => browser.kill("SIGKILL") };
}

// With 10,000 sessions and 1,000 agents: from a change of address to the first frame that shows the page's content.
export async function pages({ garage, tenant }) {
  await repeat(scaled(10_000), 16, () => tenant.open());
  await repeat(scaled(1000), 16, (n) => tenant.api("POST", "/agents", { name: `agent${n}` }));
  const [id, last] = [await tenant.open(), token()];
  await repeat(150, 1, (n) => tenant.turn(id, call("write", { path: "a", content: token() }), { text: n === 149 ? last : token() }));
  const { evaluate, close } = await openConsole(garage, tenant.key);
  const visit = async (address, text) => {
    const took = await evaluate(`
      const began = performance.now();
      location.hash = "#/${address}";
      const main = () => document.querySelector("main");
      do await new Promise(requestAnimationFrame);
      while ((main().querySelector(".skeleton") || !main().textContent.includes("${text}")) && performance.now() - began < 20000);
      await new Promise((drawn) => setTimeout(drawn));
      return performance.now() - began`);
    assert.ok(took < 20_000, `the page ${address} does not show ${text}`);
    return took;
  };
  const shown = { overview: ["", "Overview"], sessions: ["sessions", "Sessions"], agents: ["agents", "agent1"], usage: ["usage", "scripted"], conversation: [`sessions/${id}`, last] };
  const figures = {};
  try {
    for (const [name, page] of Object.entries(shown)) {
      const times = [];
      while (times.length < 5) times.push(await visit("rooms", "No rooms yet").then(() => visit(...page)));
      figures[`${name}_page_ms`] = median(times);
    }
  } finally {
    close();
  }
  return figures;
}
