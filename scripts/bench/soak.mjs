// Keeps one server under mixed load, and fails if its memory, threads or descriptors grow.
//   node scripts/bench/soak.mjs [minutes]
// Each minute it clears what it has made, and counts. To count the live heap forces a collection, which would hide
// garbage that the server lets pile up, so that is done only twice. Needs the JDK's jcmd, through JAVA_HOME.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { median, peakMb, threads } from "./measure.mjs";
import { garage, kinds, settleAndClear } from "./mixed.mjs";

const minutes = Number(process.argv[2] ?? 20);
const { pid } = garage.process;

/** Less the filler that the collector leaves in gaps that it does not close. */
function liveBytes() {
  const histogram = execFileSync(`${process.env.JAVA_HOME}/bin/jcmd`, [pid, "GC.class_histogram"], { encoding: "utf8" });
  return histogram.match(/Total +\d+ +(\d+)/)[1] - (histogram.match(/(\d+) +\[Ljdk\.internal\.vm\.FillerElement;/)?.[1] ?? 0);
}

const quarter = Math.ceil(minutes / 4);
const [samples, liveMb] = [[], []];
let requests = 0;
try {
  for (let minute = 1; minute <= minutes; minute++) {
    const end = Date.now() + 60_000;
    await Promise.all(Object.entries(kinds).map(async ([name, kind]) => {
      while (Date.now() < end) await (await kind(`${name}-${requests++}`))();
    }));
    await settleAndClear();
    samples.push({ peak_mb: Math.round(peakMb(garage)), threads: threads(garage), descriptors: fs.readdirSync(`/proc/${pid}/fd`).length });
    if (minute === 1 || minute === minutes) liveMb.push(Math.round(liveBytes() / 1e5) / 10);
    console.log(minute, requests, JSON.stringify(samples.at(-1)), `live heap ${liveMb.join(", ")} MB`);
  }
  assert.ok(liveMb.at(-1) <= liveMb[0] * 1.2 + 2, `the live heap grew from ${liveMb.join(" to ")} MB`);
  for (const figure of Object.keys(samples[0])) {
    const [early, late] = [samples.slice(quarter, 2 * quarter), samples.slice(-quarter)].map((part) => median(part.map((sample) => sample[figure])));
    assert.ok(late <= early * 1.1 + 2, `${figure} grew from ${early} to ${late}`);
  }
  assert.doesNotMatch(garage.log(), /\tat /);
} catch (error) {
  console.error(error, garage.log().slice(-4000));
  process.exitCode = 1;
} finally {
  await garage.stop();
}
process.exit();
