// The workloads that only Garage can run.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { pages } from "./console.mjs";
import { until } from "./garage.mjs";
import { cpuMs, makeRepo, median, peakMb, repeat, scaled, threads, timed, token } from "./measure.mjs";
import { bash, call, script } from "./model.mjs";

export const features = {
  pages,

  // From submission to a verdict, with the tests, in a small repo and in one of 50,000 files. Then a 200 MB patch.
  // A checkout is over when the model is first asked.
  async delegate({ garage, tenant, model }) {
    const admin = garage.as(garage.adminKey, { "x-glorp-namespace": tenant.namespace });
    const delegate = async (repo, command = "echo fixed > answer") => {
      const prompt = script(bash(command), { text: "## RESULT\nstatus: done" });
      const { id } = (await tenant.api("POST", "/tasks", { type: "delegate", input: { prompt, params: { repo } } })).body;
      const { result } = (await tenant.api("GET", `/tasks/${id}?wait_ms=600000`)).body;
      assert.equal(result.data.verdict, "success", JSON.stringify(result.data.errors));
    };
    const repos = { small: makeRepo(100, 200), large: makeRepo(scaled(50_000), 200) };
    await sleep(100); // To notice the connections that the server has closed meanwhile.
    for (const [name, repo] of Object.entries(repos)) {
      assert.equal((await admin("POST", "/repos", { name, path: repo, test_command: "grep fixed answer" })).status, 201);
    }
    const small_delegation_ms = median(await repeat(15, 1, () => delegate("small")));
    const before = peakMb(garage);
    await delegate("small", "echo fixed > answer; for n in 1 2 3 4; do head -c 37500000 /dev/urandom | base64 > big$n; done");
    const big_patch_added_mb = peakMb(garage) - before;
    const large = (calls) => Promise.all([timed(() => until(() => model.played.calls > calls, "the checkout", 600_000)), timed(() => delegate("large"))]);
    const [first_checkout_ms, first_delegation_ms] = await large(model.played.calls);
    await sleep(20_000);
    const [next_checkout_ms, next_delegation_ms] = await large(model.played.calls);
    return { small_delegation_ms, big_patch_added_mb, first_checkout_ms, first_delegation_ms, next_checkout_ms, next_delegation_ms };
  },

  // In 10,000 files of 4 KB, under 600 ignore rules: patterns with plain text in them, and one with none.
  async patterns({ tenant }) {
    const id = await tenant.open();
    const { workspace } = (await tenant.api("GET", `/sessions/${id}`)).body;
    fs.cpSync(makeRepo(scaled(10_000)), workspace, { recursive: true });
    const rules = Array.from({ length: 200 }, (_, n) => `*.${token()}\n[Bb]in${n}/\n**/gen${n}/**\n`);
    fs.writeFileSync(path.join(workspace, ".gitignore"), rules.join(""));
    const grep = async (args) => median(await repeat(5, 1, async () => assert.match(await tenant.turn(id, call("grep", args), { echo: true }), /f4321\.txt/)));
    return {
      alternatives_ms: await grep({ pattern: "(line|row)_4321_end|TODO" }),
      any_case_ms: await grep({ pattern: ".*LINE_4321_\\w+", case_insensitive: true }),
      no_plain_text_ms: await grep({ pattern: "[_-][4][3][2][1][_-]" }),
    };
  },

  // 100,000 messages of 200 characters. The first search indexes what the last minute has left.
  async search({ tenant }) {
    const words = Array.from({ length: 5000 }, token);
    const sentence = () => `the ${Array.from({ length: 15 }, () => words[Math.floor(Math.random() * words.length)]).join(" ")}`;
    const sessions = scaled(2500);
    await repeat(sessions, 32, async () => {
      const id = await tenant.open();
      for (let n = 0; n < 20; n++) await tenant.api("POST", `/sessions/${id}/messages`, { text: sentence(), wait: n === 19 });
    });
    const find = async (query) => assert.ok((await tenant.api("GET", `/search?${query}`)).body.results.length > 0);
    const catch_up_ms = await timed(() => find("q=the"));
    return {
      catch_up_ms,
      search_ms: median(await repeat(30, 1, (n) => find(`q=${words[n]}`))),
      common_search_ms: median(await repeat(30, 1, () => find("q=the&role=user"))),
    };
  },

  // 10,000 agents with an automation each, after a restart.
  async idle({ garage, tenant }) {
    const count = scaled(10_000);
    const wall = await timed(() => repeat(count, 32, async (n) => {
      await tenant.api("POST", "/agents", { name: `a${n}` });
      await tenant.api("POST", "/automations", { agentId: `a${n}`, name: "Yearly", prompt: "Look", trigger: { type: "cron", schedule: "0 0 29 2 *" } });
    }));
    await garage.kill("SIGTERM");
    await garage.start();
    const list = async () => assert.equal((await tenant.api("GET", "/agents")).body.total, count);
    const agent_list_ms = median(await repeat(5, 1, list));
    await sleep(10_000);
    const before = cpuMs(garage);
    await sleep(20_000);
    return { agents_per_s: (count / wall) * 1000, agent_list_ms, idle_cpu_ms_a_second: (cpuMs(garage) - before) / 20, idle_threads: threads(garage) };
  },

  // A turn that changes one file, in a workspace of 10,000: with the first checkpoint, and with later ones.
  async checkpoints({ tenant }) {
    const id = await tenant.open({ checkpoints: true });
    fs.cpSync(makeRepo(scaled(10_000)), (await tenant.api("GET", `/sessions/${id}`)).body.workspace, { recursive: true });
    const turn = () => tenant.turn(id, bash(`echo ${token()} > d1/f1.txt`), { text: "done" });
    const first_checkpoint_ms = await timed(turn);
    const next_checkpoint_ms = median(await repeat(9, 1, turn));
    const diff_ms = await timed(async () => assert.match((await tenant.api("GET", `/sessions/${id}/diff`)).text, /d1\/f1.txt/));
    const { checkpoints } = (await tenant.api("GET", `/sessions/${id}/checkpoints`)).body;
    const rewind_ms = await timed(() => tenant.api("POST", `/sessions/${id}/rewind`, { checkpoint: checkpoints[0].id }));
    return { first_checkpoint_ms, next_checkpoint_ms, diff_ms, rewind_ms };
  },

  // 3,600 sessions, 50 at once, each of which holds 300 KB for a moment. Memory must not grow with their number.
  async churn({ garage, tenant }) {
    await repeat(scaled(3600), 50, async () => {
      const id = await tenant.open();
      await repeat(3, 1, () => tenant.turn(id, call("write", { path: "a", content: token().repeat(3000) }), call("read", { path: "a" }), { text: "done" }));
      await tenant.close(id);
    });
    return { churn_mb: peakMb(garage) };
  },

  // 10,000 turns wait on the model at once, which takes `ulimit -n 11000`.
  // /health is asked, from another process, from the first message to the last answer.
  async throng({ garage, tenant, model }) {
    const ids = [];
    await repeat(scaled(10_000), 16, async () => ids.push(await tenant.open()));
    const prober = promisify(execFile)("wrk", ["-t1", "-c2", "-d45s", "--timeout", "30s", "--latency", "-s", path.join(import.meta.dirname, "paced.lua"), `${garage.url}/health`]);
    const began = Date.now();
    await repeat(ids.length, 16, (n) => tenant.api("POST", `/sessions/${ids[n]}/messages`, { text: script({ wait_ms: 25_000, text: ids[n] }) }));
    await until(() => model.played.calls === ids.length, "every turn to be in flight", began + 25_000 - Date.now());
    await repeat(ids.length, 16, async (n) => assert.equal((await tenant.api("GET", `/sessions/${ids[n]}/result?wait_ms=60000`)).body.text, ids[n]));
    const [, p99, unit] = (await prober).stdout.match(/99%\s+([\d.]+)(\w+)/);
    return { throng_mb: peakMb(garage), health_p99_ms: p99 * { us: 0.001, ms: 1, s: 1000 }[unit] };
  },

  async mcp({ tenant }) {
    const id = await tenant.open();
    const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "glorp_session_result", arguments: { id } } };
    const callTool = async () => assert.equal((await tenant.api("POST", "/mcp", request, { accept: "application/json, text/event-stream" })).body.result.isError, undefined);
    return { first_mcp_call_ms: await timed(callTool), mcp_call_ms: median(await repeat(500, 1, callTool)) };
  },

  // 1,000 namespaces with a session each: to /health, and to the last one's first answer.
  async namespaces({ garage }) {
    const ids = [];
    const inside = (id, ...request) => garage.as(garage.adminKey, { "x-glorp-namespace": id })(...request);
    await repeat(scaled(1000), 8, async (n) => {
      const { id } = (await garage.api("POST", "/namespaces", { name: `n${n}` })).body;
      assert.equal((await inside(id, "POST", "/sessions", {})).status, 201);
      ids.push(id);
    });
    await garage.kill("SIGTERM");
    await garage.start();
    const first_answer_ms = await timed(async () => assert.equal((await inside(ids.at(-1), "GET", "/sessions")).body.total, 1));
    return { start_1000_ms: garage.startMs, first_answer_ms };
  },
};
