// Kills a busy server with SIGKILL at random moments, and checks after each restart that it kept its word.
//   [SEED=1] node scripts/bench/faults.mjs [rounds]
// The seed fixes what is asked and when the kill comes, though not how the two interleave.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./garage.mjs";
import { garage, kinds, model, random, settleAndClear } from "./mixed.mjs";

const rounds = Number(process.argv[2] ?? 20);

const commandLine = (pid) => fs.promises.readFile(`/proc/${pid}/cmdline`, "utf8").catch(() => "");
const sandboxesLeft = async () => (await Promise.all(fs.readdirSync("/proc").map(commandLine))).filter((line) => line.includes(garage.root));

let checked = 0;
try {
  for (let round = 1; round <= rounds; round++) {
    const checks = [];
    let killed = false;
    const load = Promise.all(Object.entries(kinds).map(async ([name, kind]) => {
      for (let n = 0; !killed; n++) {
        await kind(`${name}-${round}-${n}`).then((check) => checks.push(check), (error) => assert.ok(killed && !(error instanceof assert.AssertionError), error));
        await sleep(100 + random(300));
      }
    }));
    await Promise.race([load, sleep(100 + random(1500))]);
    killed = true;
    await garage.kill();
    await load;
    await until(async () => (await sandboxesLeft()).length === 0, "the sandboxes to end", 10_000);
    await garage.start();
    for (const check of checks) await check();
    await settleAndClear();
    assert.doesNotMatch(garage.log(), /\tat /);
    checked += checks.length;
  }
  console.log(`${rounds} kills: ${checked} acknowledged requests held, and ${model.played.calls - model.played.steps.size} model calls were cut off and made again`);
} catch (error) {
  console.error(error, garage.log().slice(-4000));
  process.exitCode = 1;
} finally {
  await garage.stop();
}
process.exit();
