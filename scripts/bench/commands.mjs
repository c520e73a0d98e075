// The workloads of the command line, each timed from the launcher's start to its exit.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, until } from "./garage.mjs";
import { makeRepo, median, peakMb, repeat, run, scaled, timed, token } from "./measure.mjs";
import { bash, script } from "./model.mjs";
import { tour } from "./verbs.mjs";

/** Each session has 40 messages and 50 files of 10 KB, half of whose bits are random. */
function writeGlorpDirectory(folder, sessions) {
  for (let n = 0; n < sessions; n++) {
    const [workspace, session] = ["workspaces", "sessions"].map((kind) => path.join(folder, kind, `s${n}`));
    for (const made of [workspace, session]) fs.mkdirSync(made, { recursive: true });
    for (let file = 0; file < 50; file++) fs.writeFileSync(path.join(workspace, `f${file}`), randomBytes(5000).toString("hex"));
    const messages = Array.from({ length: 40 }, (_, at) => ({ sender: at % 2 ? "agent" : "user", text: `${token()} `.repeat(30) }));
    const metadata = { kind: "session", createdAt: new Date().toISOString(), workspace };
    fs.writeFileSync(path.join(session, "session.json"), JSON.stringify({ version: 3, metadata, messages }));
  }
}

export const commands = {
  tour,

  // `garage run` on 10,000 files, with a test command and a worker that take no time, so all of it is Garage's share.
  // The pause before each warm run lets the server replace the spare checkouts that the last one used.
  async verify({ garage, tenant }) {
    const cwd = makeRepo(scaled(10_000));
    const prompt = script(bash("echo fixed > answer"), { text: "## RESULT\nstatus: done" });
    const env = { GLORP_ENDPOINT: garage.url, GLORP_API_KEY: tenant.key };
    const timeRun = () => timed(() => run(garage, ["run", prompt, "--test", "grep fixed answer"], env, { cwd }));
    const run_cold_ms = await timeRun();
    const warmTimes = [];
    for (const pauseMs of [15_000, 6000, 6000]) {
      await sleep(pauseMs);
      warmTimes.push(await timeRun());
    }
    fs.rmSync(cwd, { recursive: true });
    return { run_cold_ms, run_warm_ms: median(warmTimes) };
  },

  async bulk({ garage, tenant }) {
    const cli = (...args) => run(garage, args, { GLORP_ENDPOINT: garage.url, GLORP_API_KEY: tenant.key });
    const time = async (...args) => median(await repeat(5, 1, () => cli(...args)));
    const id = await tenant.open();
    const file = path.join(garage.root, "big");
    fs.writeFileSync(file, randomBytes(1 << 28));
    const upload_256_mb_ms = await timed(() => cli("sessions", "upload", id, file));
    const download_256_mb_ms = await timed(() => cli("sessions", "download", id, "big", "-o", `${garage.root}/back`));
    assert.ok(fs.readFileSync(file).equals(fs.readFileSync(`${garage.root}/back/big`)));
    await repeat(scaled(10_000), 16, () => tenant.open());
    return { help_ms: await time("--help"), list_10000_ms: await time("sessions", "list"), upload_256_mb_ms, download_256_mb_ms };
  },

  async archive({ garage }) {
    const figures = {};
    for (const sessions of [10, scaled(1000)]) {
      const [source, data, file, restored] = ["glorp", "imported", "backup.tar.gz", "restored"].map((name) => path.join(garage.root, `${sessions}-${name}`));
      writeGlorpDirectory(source, sessions);
      const importing = async () => assert.match(await run(garage, ["import", source, "--data-dir", data]), new RegExp(`sessions +(0 +)?${sessions}\\b`));
      figures[`import_${sessions}_ms`] = await timed(importing);
      figures[`import_again_${sessions}_ms`] = await timed(importing);
      figures[`backup_${sessions}_ms`] = await timed(() => run(garage, ["backup", file, "--data-dir", data]));
      figures[`restore_${sessions}_ms`] = await timed(() => run(garage, ["restore", file, "--data-dir", restored]));
    }
    return figures;
  },

  // A round trip is two model calls and a command that copies the input to /output.
  async box({ garage }) {
    const [template, out] = ["copier.json", "dist"].map((name) => path.join(garage.root, name));
    fs.writeFileSync(template, JSON.stringify({ steps: [], box: {} }));
    await run(garage, ["box", "build", template, "--out", out]);
    const [port, key] = [await freePort(), fs.readFileSync(path.join(out, "glovebox.key"), "utf8").trim()];
    const box = { process: garage.launch(["box", "serve", out, "--port", port, "--provider", "openai", "--model", "scripted"], { GLOVEBOX_KEY: key }) };
    for (const stream of [box.process.stdout, box.process.stderr]) stream.resume();
    const headers = { authorization: `Bearer ${key}` };
    const connect = async () => {
      const socket = new WebSocket(`ws://127.0.0.1:${port}`, { headers });
      await once(socket, "open");
      return socket;
    };
    const roundTrip = async (socket, content) => {
      const name = token();
      const ended = new Promise((resolve) => (socket.onmessage = ({ data }) => /^\{"type":"(complete|error)"/.test(data) && resolve(JSON.parse(data))));
      const inputs = { [name]: { kind: "inline", data: content.toString("base64") } };
      socket.send(JSON.stringify({ type: "prompt", id: name, text: script(bash(`cp /input/${name} /output/`), { text: "done" }), inputs }));
      const output = (await ended).outputs[name];
      assert.ok(content.equals(output.data ? Buffer.from(output.data, "base64") : Buffer.from(await (await fetch(output.url, { headers })).arrayBuffer())));
    };
    try {
      const box_start_ms = await timed(() => until(() => fetch(`http://127.0.0.1:${port}/health`).catch(() => null), "the box"));
      const [socket, small, large] = [await connect(), randomBytes(1024), randomBytes(64 << 20)];
      return {
        box_start_ms,
        box_prompt_ms: median(await repeat(101, 1, () => roundTrip(socket, small))),
        box_socket_ms: median(await repeat(31, 1, () => connect().then((fresh) => roundTrip(fresh, small).then(() => fresh.close())))),
        box_64_mb_ms: median(await repeat(3, 1, () => roundTrip(socket, large))),
        box_mb: peakMb(box),
      };
    } finally {
      box.process.kill("SIGKILL");
    }
  },
};
