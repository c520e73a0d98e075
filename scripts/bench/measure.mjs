// What the workloads share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { bash, call, script } from "./model.mjs";

export const scaled = (size) => Math.round(size * Number(process.env.SCALE ?? 1));
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const token = () => randomBytes(6).toString("hex");

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Runs `work` `count` times, `width` at once; resolves to each run's milliseconds. */
export async function repeat(count, width, work) {
  const times = [];
  let next = 0;
  await Promise.all(Array.from({ length: width }, async () => {
    while (next < count) times.push(await timed(work.bind(null, next++)));
  }));
  return times;
}

/** Runs the command line, and resolves to what it printed. */
export async function run(garage, args, env, { anyVerdict, cwd, input } = {}) {
  const child = garage.launch(args, env, cwd);
  child.stdin.end(input);
  const [out, err, [code]] = await Promise.all([child.stdout.toArray(), child.stderr.toArray(), once(child, "exit")]);
  assert.ok(code === 0 || (anyVerdict && code >= 2 && code <= 13), `${args.join(" ")}: ${Buffer.concat(err)}`);
  return Buffer.concat(out).toString();
}

export const proc = (garage, file) => fs.readFileSync(`/proc/${garage.process.pid}/${file}`, "utf8");
export const peakMb = (garage) => Number(proc(garage, "status").match(/VmHWM:\s+(\d+)/)[1]) / 1024;
export const threads = (garage) => Number(proc(garage, "status").match(/Threads:\s+(\d+)/)[1]);
export const cpuMs = (garage) => proc(garage, "stat").split(") ")[1].split(" ").slice(11, 15).reduce((sum, ticks) => sum + ticks * 10, 0);

export async function tenantOf(garage) {
  const namespace = await garage.api("POST", "/namespaces", { name: "bench" });
  const minted = (await garage.api("POST", `/namespaces/${namespace.body.id}/keys`, { name: "bench" })).body;
  const key = (minted.data ?? minted).key;
  const raw = garage.as(key);
  const api = async (...request) => {
    const response = await raw(...request);
    assert.ok(response.status < 300, `${request[0]} ${request[1]}: ${response.status} ${response.text.slice(0, 300)}`);
    return response;
  };
  return {
    key, api, namespace: namespace.body.id,
    open: async (more) => (await api("POST", "/sessions", { permissionMode: "bypass", ...more })).body.id,
    turn: async (id, ...steps) =>
      (await api("POST", `/sessions/${id}/messages`, { text: script(...steps), wait: true, timeout_ms: 300_000 })).body.text,
    close: (id) => api("DELETE", `/sessions/${id}?workspace=true`),
  };
}

/** The CI script's job: a session, one turn of write + bash + read, teardown. */
export async function job(tenant) {
  const [id, mark] = [await tenant.open(), token()];
  const steps = [call("write", { path: "a.txt", content: mark }), bash("cp a.txt b.txt"), call("read", { path: "b.txt" })];
  assert.match(await tenant.turn(id, ...steps, { echo: true }), new RegExp(mark));
  await tenant.close(id);
}

export function makeRepo(files, bytes = 2000) {
  const repo = fs.mkdtempSync(path.join(os.tmpdir(), "garage-bench-repo-"));
  for (let n = 0; n < files; n++) {
    fs.mkdirSync(path.join(repo, `d${n % 100}`), { recursive: true });
    fs.writeFileSync(path.join(repo, `d${n % 100}`, `f${n}.txt`), `${randomBytes(bytes).toString("hex").replace(/.{80}/g, "$&\n")}line_${n}_end\n`);
  }
  const git = (...args) => execFileSync("git", ["-C", repo, "-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.com", ...args]);
  git("init", "-q", "-b", "main");
  git("add", ".");
  git("commit", "-qm", "files");
  git("gc", "-q");
  process.on("exit", () => fs.rmSync(repo, { recursive: true, force: true }));
  return repo;
}
