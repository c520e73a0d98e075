// The workloads that Glorp Garage can run too.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./garage.mjs";
import { cpuMs, job, median, peakMb, repeat, scaled, timed, token } from "./measure.mjs";
import { bash, call, script } from "./model.mjs";

// Figures ending in _per_s are better when higher, all others when lower.
export const core = {
  async start({ garage }) {
    const times = [];
    for (let n = 0; n < 3; n++) {
      await garage.kill("SIGTERM");
      await garage.start();
      times.push(garage.startMs);
    }
    return { start_ms: median(times), idle_mb: peakMb(garage) };
  },

  async job({ garage, tenant, model }) {
    const first_job_ms = await timed(() => job(tenant));
    await repeat(300, 8, () => job(tenant));
    const job_ms = median(await repeat(40, 1, () => job(tenant)));
    const [count, cpuBefore] = [scaled(300), cpuMs(garage)];
    const wall = await timed(() => repeat(count, 32, () => job(tenant)));
    const job_cpu_ms = (cpuMs(garage) - cpuBefore) / count;
    const sent = (await (await fetch(`${model.url}/requests`)).json()).filter(({ body }) => body.tools);
    const prompt_kb = Math.min(...sent.map(({ body }) => JSON.stringify(body).length)) / 1024;
    return { first_job_ms, job_ms, jobs_per_s: (count / wall) * 1000, job_cpu_ms, prompt_kb };
  },

  async task({ tenant }) {
    const task = async () => {
      const steps = [call("write", { path: "uploads/out.md", content: token() }), call("deliver_result", { summary: "made", files: ["uploads/out.md"] }), { text: "done" }];
      const { id } = (await tenant.api("POST", "/tasks", { type: "note", input: { prompt: script(...steps) } })).body;
      const done = await until(async () => {
        const { body } = await tenant.api("GET", `/tasks/${id}`);
        return ["completed", "failed"].includes(body.status) && body;
      }, "the task", 120_000, 50);
      assert.deepEqual([done.status, done.result.files.length], ["completed", 1]);
    };
    await repeat(200, 16, task);
    const count = scaled(300);
    return { tasks_per_s: (count / (await timed(() => repeat(count, 32, task)))) * 1000 };
  },

  async poll({ garage, tenant }) {
    const id = await tenant.open();
    await tenant.turn(id, { text: "hello" });
    const wrk = (seconds) => {
      const args = ["-t1", "-c32", `-d${seconds}s`, "-H", `authorization: Bearer ${tenant.key}`, `${garage.url}/api/v1/sessions/${id}`];
      const report = execFileSync("wrk", args, { encoding: "utf8" });
      assert.doesNotMatch(report, /Non-2xx/);
      return Number(report.match(/Requests\/sec:\s+([\d.]+)/)[1]);
    };
    wrk(10);
    return { polls_per_s: wrk(4) };
  },

  async long({ garage, tenant }) {
    const id = await tenant.open();
    const turn = async (n) => {
      const [file, mark] = [`f${n}.txt`, token()];
      const steps = [call("write", { path: file, content: `${mark}\n`.repeat(40) }), call("read", { path: file }), { text: mark }];
      assert.equal(await tenant.turn(id, ...steps), mark);
    };
    const [count, cpuBefore] = [scaled(100), cpuMs(garage)];
    const times = await repeat(count, 1, turn);
    return { late_turn_ms: median(times.slice(-20)), long_turn_cpu_ms: (cpuMs(garage) - cpuBefore) / count };
  },

  async stream({ garage, tenant }) {
    const deltas = 2000;
    const expected = Array.from({ length: deltas }, (_, n) => `w${n} `).join("");
    const watch = async () => {
      const id = await tenant.open();
      const events = await garage.events(id, `api_key=${tenant.key}`);
      await events.next("session_hydrate");
      await tenant.turn(id, { deltas });
      const streamed = () => events.frames.filter(({ event }) => event.type === "text_delta").map(({ event }) => event.text).join("");
      await until(() => streamed() === expected, "every delta");
      events.socket.close();
    };
    await repeat(60, 10, watch);
    const [count, cpuBefore] = [scaled(100), cpuMs(garage)];
    const wall = await timed(() => repeat(count, 20, watch));
    return { deltas_per_s: ((count * deltas) / wall) * 1000, cpu_ms_per_1k_deltas: ((cpuMs(garage) - cpuBefore) / (count * deltas)) * 1000 };
  },

  // Every session is in mid-turn at once, waiting 5 s on the model; then a restart and a listing.
  async crowd({ garage, tenant }) {
    const ids = [];
    await repeat(scaled(1000), 16, async () => ids.push(await tenant.open()));
    const wall = await timed(() =>
      Promise.all(ids.map(async (id) => assert.equal(await tenant.turn(id, { wait_ms: 5000, text: id }), id))));
    const crowd_mb = peakMb(garage);
    await garage.kill("SIGTERM");
    await garage.start();
    const list = async () => assert.equal((await tenant.api("GET", "/sessions")).body.total, ids.length);
    return { crowd_overhead_ms: wall - 5000, crowd_mb, list_ms: median(await repeat(30, 1, list)) };
  },

  // From request to the first command's answer, in a 5,000-file repo whose set-up step writes 5,000 more:
  // the first time, then one every 3 s, then eight at once.
  async provision({ tenant }) {
    const ids = [];
    const ready = async () => {
      ids.push(await tenant.open({ template: "repo" }));
      assert.match(await tenant.turn(ids.at(-1), bash("tail -qn1 d7/f7.txt deps/d8/f8.txt"), { echo: true }), /line_7_end\s+line_8_end/);
    };
    const cold_sandbox_ms = await timed(ready);
    const spaced = [];
    while (spaced.length < 5) spaced.push(await sleep(3000).then(() => timed(ready)));
    const burst_sandbox_ms = (await timed(() => repeat(8, 8, ready))) / 8;
    const grep = async (n) => assert.match(await tenant.turn(ids[0], call("grep", { pattern: `line_${4000 + n}_e.d` }), { echo: true }), new RegExp(`f${4000 + n}\\.txt`));
    return { cold_sandbox_ms, warm_sandbox_ms: median(spaced), burst_sandbox_ms, grep_ms: median(await repeat(7, 1, grep)) };
  },

  async files({ garage, tenant }) {
    const [id, megabytes] = [await tenant.open(), 90];
    const content = randomBytes(megabytes << 20);
    const body = Buffer.concat([Buffer.from('--cut\r\ncontent-disposition: form-data; name="file"; filename="big.bin"\r\n\r\n'), content, Buffer.from("\r\n--cut--\r\n")]);
    const roundTrip = async () => {
      await tenant.api("POST", `/sessions/${id}/files`, body, { "content-type": "multipart/form-data; boundary=cut" });
      const download = await fetch(`${garage.url}/api/v1/sessions/${id}/files/big.bin`, { headers: { authorization: `Bearer ${tenant.key}` } });
      assert.ok(content.equals(Buffer.from(await download.arrayBuffer())));
    };
    return { file_round_trip_ms: median(await repeat(5, 1, roundTrip)), files_mb: peakMb(garage) };
  },
};
