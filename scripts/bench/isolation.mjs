// Times /health and one tenant's jobs while another tenant overloads the server, under default settings.
//   node scripts/bench/isolation.mjs [load ...]
// It fails if /health takes 100 ms, or the median job takes 3 times its usual time. The load and its scripted model
// run in a child process at the lowest priority, as they would on another machine. It takes under a minute.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { client, startGarage } from "./garage.mjs";
import { job, median, repeat, tenantOf, timed } from "./measure.mjs";
import { bash, call, script, startModel } from "./model.mjs";

const MAX_HEALTH_MS = 100;
const MAX_JOB_RATIO = 3;
const RAMP_UP_MS = 1000;
const MEASUREMENT_MS = 3000;

/** Each load repeats requests until `signal` is aborted. A refusal is an expected result. */
const loads = {
  // Busy loops and process creation, in 8 sandboxes.
  async processes({ createSession, runTurn, api, signal }) {
    const sessionIds = await Promise.all(Array.from({ length: 8 }, createSession));
    const command = "for _ in 1 2 3 4; do (while :; do :; done) & (while :; do /bin/true; done) & done > /dev/null 2>&1";
    await Promise.all(sessionIds.map((id) => runTurn(id, bash(command))));
    if (!signal.aborted) await once(signal, "abort");
    await Promise.all(sessionIds.map((id) => api("DELETE", `/sessions/${id}?workspace=true`)));
  },

  // 32 readers of a 10 MB session's history and event stream, and 4 clients that fork it.
  async history({ largeSessionId, runLoops, download, api }) {
    await Promise.all([
      runLoops(24, () => download(`/sessions/${largeSessionId}/history`)),
      runLoops(8, () => download(`/sessions/${largeSessionId}/events?after=0`, 10_000_000)),
      runLoops(4, async () => {
        const { body } = await api("POST", `/sessions/${largeSessionId}/fork`, {});
        if (body.id) await api("DELETE", `/sessions/${body.id}?workspace=true`);
      }),
    ]);
  },

  // 16 clients that send 20 MB bodies, and 64 that poll.
  async requests({ largeSessionId, runLoops, api }) {
    const body = Buffer.from(JSON.stringify({ text: "é".repeat(10_000_000) }));
    await Promise.all([
      runLoops(16, () => api("POST", `/sessions/${largeSessionId}/messages`, body)),
      runLoops(64, () => api("GET", "/sessions")),
    ]);
  },

  // 200 subagent definitions of 250 KB each, and searches with a pattern that backtracks.
  async parsing({ workspaceSessionId, runLoops, runTurn, api, signal }) {
    const { workspace_id } = (await api("GET", `/sessions/${workspaceSessionId}`)).body;
    const search = call("grep", { pattern: "(.*a){20}[^a]", path: "long.txt" });
    await Promise.all([
      runLoops(16, () => api("GET", `/sessions/${workspaceSessionId}/extensions`)),
      runLoops(8, async () => {
        const { id } = (await api("POST", "/sessions", { provider: "anthropic", model: "scripted", workspaceId: workspace_id })).body;
        await Promise.race([runTurn(id, search), signal.aborted || once(signal, "abort")]);
        await api("DELETE", `/sessions/${id}`);
      }),
    ]);
  },

  // Commands that print continuously.
  async output({ createSession, runTurn, api, signal }) {
    const sessionIds = await Promise.all(Array.from({ length: 8 }, createSession));
    sessionIds.forEach((id) => runTurn(id, bash("yes")));
    if (!signal.aborted) await once(signal, "abort");
    await Promise.all(sessionIds.map((id) => api("DELETE", `/sessions/${id}?workspace=true`)));
  },
};

/** The child process: reports its model's URL, prepares its data, then runs the loads that each message names. */
async function generateLoad() {
  os.setPriority(os.constants.priority.PRIORITY_LOW);
  process.on("disconnect", () => process.exit());
  process.send((await startModel()).url);
  const [{ url, key }] = await once(process, "message");
  const headers = { authorization: `Bearer ${key}` };
  const request = client(url, headers);
  const api = (...args) => request(...args).catch(() => ({ body: {} }));
  const createSession = async () => (await api("POST", "/sessions", { permissionMode: "bypass", provider: "anthropic", model: "scripted" })).body.id;
  const sendMessage = (id, text) => api("POST", `/sessions/${id}/messages`, { text, wait: true });
  const runTurn = (id, ...steps) => sendMessage(id, script(...steps));
  const download = (route, maxBytes = Infinity) =>
    new Promise((resolve) => {
      let byteCount = 0;
      const readBody = (response) => response.on("data", ({ length }) => (byteCount += length) >= maxBytes && response.destroy());
      http.get(`${url}${route}`, { headers }, readBody).on("error", resolve).on("close", resolve);
    });

  const [largeSessionId, workspaceSessionId] = [await createSession(), await createSession()];
  for (let index = 0; index < 11; index++) assert.equal((await sendMessage(largeSessionId, "x".repeat(999_000))).status, 200);
  const definition = String.raw`printf -- '---\ntools: %s\n---\n' "$(head -c 250000 /dev/zero | tr '\0' '(')" > definition`;
  const files = String.raw`mkdir -p .claude/agents; for n in $(seq 200); do cp definition .claude/agents/$n.md; done; head -c 1000000 /dev/zero | tr '\0' a > long.txt`;
  assert.equal((await runTurn(workspaceSessionId, bash(`${definition}; ${files}`))).status, 200);
  process.send("ready");

  while (true) {
    const [names] = await once(process, "message");
    const controller = new AbortController();
    const { signal } = controller;
    const runLoops = (count, work) => repeat(count, count, async () => { while (!signal.aborted) await work(); });
    const context = { api, createSession, runTurn, download, runLoops, signal, largeSessionId, workspaceSessionId };
    const running = Promise.all(names.map((name) => loads[name](context)));
    await once(process, "message");
    controller.abort();
    await running;
    process.send("stopped");
  }
}

async function measureLatencies(garage, tenant, durationMs) {
  const end = Date.now() + durationMs;
  const collect = async (work, pauseMs) => {
    const times = [];
    for (; Date.now() < end; await sleep(pauseMs)) times.push(await timed(work));
    return times;
  };
  const checkHealth = async () => assert.equal((await garage.api("GET", "/health")).body.status, "ok");
  const [healthTimes, jobTimes] = await Promise.all([collect(checkHealth, 20), collect(() => job(tenant), 0)]);
  return { healthMedianMs: median(healthTimes), healthMaxMs: Math.max(...healthTimes), jobMs: median(jobTimes) };
}

async function runBenchmark(names) {
  const child = fork(import.meta.filename, { execArgv: ["--disable-warning=MaxListenersExceededWarning"] });
  const [[noisyModelUrl], model] = await Promise.all([once(child, "message"), startModel()]);
  const garage = await startGarage({ model, auth: true, env: { ANTHROPIC_API_KEY: "sk-bench-provider-key", ANTHROPIC_BASE_URL: noisyModelUrl } });
  const receive = () => Promise.race([once(child, "message"), once(child, "exit").then(() => assert.fail("the load generator exited"))]);
  const printRow = (name, ...cells) => console.log(name.padEnd(12), ...cells.map((cell) => String(cell).padStart(16)));
  try {
    const [tenant, noisy] = [await tenantOf(garage), await tenantOf(garage)];
    child.send({ url: garage.url, key: noisy.key });
    await receive();
    await repeat(60, 2, () => job(tenant));
    printRow("load", "health_ms", "health_max_ms", "job_ms", "job_ratio");
    const usual = await measureLatencies(garage, tenant, MEASUREMENT_MS);
    const report = (name, { healthMedianMs, healthMaxMs, jobMs }) => {
      const isMissed = healthMaxMs >= MAX_HEALTH_MS || jobMs / usual.jobMs >= MAX_JOB_RATIO;
      printRow(name, ...[healthMedianMs, healthMaxMs, jobMs, jobMs / usual.jobMs].map((value) => value.toFixed(1)), isMissed ? "MISSED" : "");
      if (isMissed) process.exitCode = 1;
    };
    report("none", usual);
    for (const name of names) {
      child.send(name === "all" ? Object.keys(loads) : [name]);
      await sleep(RAMP_UP_MS);
      report(name, await measureLatencies(garage, tenant, MEASUREMENT_MS));
      child.send("stop");
      await receive();
    }
  } finally {
    child.kill();
    await garage.stop();
    model.close();
  }
}

if (process.send) {
  await generateLoad();
} else {
  const knownNames = [...Object.keys(loads), "all"];
  const names = process.argv.slice(2);
  assert.ok(names.every((name) => knownNames.includes(name)), `the loads are ${knownNames.join(", ")}`);
  await runBenchmark(names.length ? names : knownNames);
  process.exit();
}
