// A server under mixed load, and the checks that it has kept its word.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { startGarage, until } from "./garage.mjs";
import { makeRepo, tenantOf } from "./measure.mjs";
import { bash, call, script, startModel } from "./model.mjs";

let state = Number(process.env.SEED ?? 1);
export const random = (below) => (state = (state * 48_271) % 2_147_483_647) % below;

const hooks = new Map();
const receiver = http.createServer(async (request, response) => {
  const task = await request.toArray().then((chunks) => JSON.parse(Buffer.concat(chunks))).catch(() => ({}));
  hooks.set(task.id, task.status);
  response.end();
}).listen(0, "127.0.0.1");
await once(receiver, "listening");

export const model = await startModel();
const env = { GLORP_GARAGE_TITLES: "off", GLORP_GARAGE_ALLOW_PRIVATE_HOSTS: "127.0.0.1" };
export const garage = await startGarage({ model, auth: true, env });
const { api, namespace } = await tenantOf(garage);
const admin = garage.as(garage.adminKey, { "x-glorp-namespace": namespace });
await admin("POST", "/repos", { name: "repo", path: makeRepo(20), test_command: "test -s ran" });

const get = async (route) => (await api("GET", route)).body;
const counting = (mark) => bash(`echo ${mark} >> ran; sleep 0.0${random(10)}`);

/** How often the session's command ran: once, or at most once if the agent was told that it was interrupted. */
async function timesRun(id) {
  const file = path.join((await get(`/sessions/${id}`)).workspace, "ran");
  const times = fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n").length - 1 : 0;
  const interrupted = JSON.stringify(await get(`/sessions/${id}/history`)).includes("interrupted by a restart");
  assert.ok(times === 1 || (times === 0 && interrupted), `the command of ${id} ran ${times} times`);
  return times;
}

// Each does its work, and returns the check of what the server acknowledged.
export const kinds = {
  async session(mark) {
    const { id } = (await api("POST", "/sessions", { permissionMode: "bypass" })).body;
    await api("POST", `/sessions/${id}/messages`, { text: script(counting(mark), { wait_ms: random(100), text: mark }) });
    return async () => {
      assert.equal((await get(`/sessions/${id}/result?wait_ms=120000`)).text, mark);
      await timesRun(id);
    };
  },

  async task(mark) {
    const steps = [counting(mark), call("write", { path: "uploads/out.md", content: mark }), call("deliver_result", { summary: mark, files: ["uploads/out.md"] }), { text: mark }];
    const callback_url = `http://127.0.0.1:${receiver.address().port}/`;
    const { id } = (await api("POST", "/tasks", { type: "report", callback_url, input: { prompt: script(...steps) } })).body;
    return async () => {
      const task = await get(`/tasks/${id}?wait_ms=120000`);
      if (task.status === "completed") assert.equal((await api("GET", `/tasks/${id}/files/out.md`)).text, mark);
      else assert.match(`${task.status}: ${task.error}`, /^failed: No result has been accepted/); // The script does not repeat a call that was cut off.
      await timesRun(id);
      await until(() => hooks.get(id) === task.status, `the webhook of ${id}`, 60_000);
    };
  },

  async delegation(mark) {
    const prompt = script(counting(mark), { text: "## RESULT\nstatus: done" });
    const { id } = (await api("POST", "/tasks", { type: "delegate", input: { prompt, params: { repo: "repo" } } })).body;
    return async () => {
      const { verdict, errors } = (await get(`/tasks/${id}?wait_ms=120000`)).result.data;
      assert.match(`${verdict} ${errors}`, (await timesRun(id)) ? /^success $/ : /^(no_changes|tests_failed) $/);
    };
  },

  async upload(mark) {
    const { id } = (await api("POST", "/sessions", {})).body;
    const content = mark.repeat(1 + random(100_000));
    const body = `--cut\r\ncontent-disposition: form-data; name="file"; filename="f"\r\n\r\n${content}\r\n--cut--\r\n`;
    await api("POST", `/sessions/${id}/files`, body, { "content-type": "multipart/form-data; boundary=cut" });
    return async () => assert.ok((await api("GET", `/sessions/${id}/files/f`)).text === content, `the upload to ${id} is whole`);
  },

  async automation(mark) {
    const { id } = (await api("POST", "/agents", { name: mark, permissionMode: "bypass" })).body;
    const trigger = { type: "once", at: Date.now() + 1000 + random(500) };
    const made = await admin("POST", "/automations", { agentId: id, name: mark, prompt: script(counting(mark), { text: mark }), trigger });
    assert.ok(made.status === 201 || made.body.message.includes("has passed"), made.text);
    return async () => {
      if (made.status !== 201) return;
      await until(async () => (await get(`/automations/${made.body.id}`)).lastRunAt, `the automation of ${id}`, 60_000);
      assert.equal((await get(`/sessions/${id}/result?wait_ms=120000`)).text, mark);
      assert.equal((await get(`/sessions/${id}/history`)).turns.filter((turn) => turn.kind === "user").length, 1);
      await timesRun(id);
    };
  },
};

/** Also for what was taken in but never acknowledged. */
export async function settleAndClear() {
  for (const { id } of (await get("/automations")).automations) await api("DELETE", `/automations/${id}`);
  for (const { id } of (await get("/tasks")).tasks) assert.match((await get(`/tasks/${id}?wait_ms=120000`)).status, /completed|failed/);
  for (const { id } of (await get("/sessions")).sessions) assert.equal((await get(`/sessions/${id}/result?wait_ms=120000`)).busy, false);
  const [columns, ...rows] = (await api("GET", "/usage.csv")).text.trim().split("\r\n").map((line) => line.split(","));
  const countedRowCount = rows.filter((row) => row[columns.indexOf("estimated")] === "false").length;
  assert.equal(countedRowCount, model.played.steps.size, "the ledger has one counted row for each step; calls that were cut off are estimated");
  for (const { id } of (await get("/agents")).agents) await api("DELETE", `/agents/${id}`);
  for (const { id } of (await get("/sessions")).sessions) await api("DELETE", `/sessions/${id}?workspace=true&discard_unmerged_changes=true`);
}
