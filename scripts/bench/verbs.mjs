// Every verb of the command line once, in an order in which each has something to work on.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { makeRepo, median, run, timed } from "./measure.mjs";
import { bash, call, script } from "./model.mjs";

// `name=` keeps what a line prints, and `name:/pattern/` that part of it. A line that ends in `?` may exit with a verdict, from 2 to 12.
const TOUR = `
  doctor
  run $change --test true
  -p $hello
  completion
  compat
  secrets
  keys add spare
  spare:/\\S+(?=\\t\\S+\\tspare)/ keys list
  keys revoke $spare
  templates check $dir/template.json
  templates list
  templates put mine $dir/template.json
  templates catalog
  templates show mine
  templates delete mine
  repos add shop --path $repo --test true
  repos list
  repos show shop
  namespaces create Acme
  namespaces list
  namespaces show ns_acme
  namespaces add-key ns_acme ci
  key:/(?<="id": ?")[^"]+/ namespaces keys ns_acme --json
  namespaces revoke-key $key
  namespaces limits ns_acme --max-cost 50 --period month
  namespaces grants ns_acme
  namespaces delete ns_acme --data

  session= sessions create --mode normal --checkpoints
  sessions send $session $change ?
  sessions questions $session
  sessions answer $session yes
  sessions result $session ?
  sessions mode $session auto
  sessions abort $session
  sessions list
  sessions show $session
  sessions history $session
  checkpoint:/cp_\\w+/ sessions checkpoints $session
  sessions diff $session
  sessions rewind $session $checkpoint
  sessions upload $session $dir/job.json
  sessions files $session
  sessions download $session job.json -o $dir/one
  sessions delete-file $session job.json
  fork= sessions fork $session
  sessions delete $fork --workspace

  tasks types
  task= tasks submit note $ask --staged
  tasks upload $task $dir/job.json
  tasks start $task
  tasks wait $task ?
  tasks answer $task Blue
  tasks wait $task
  tasks files $task
  tasks download $task -o $dir/two
  tasks delete-file $task out.md
  tasks webhooks $task
  tasks delete $task
  task= tasks delegate shop $approval
  tasks wait $task ?
  tasks reject $task Smaller ?
  tasks wait $task ?
  tasks approve $task ?
  tasks wait $task ?
  tasks continue $task $change --wait ?
  tasks list
  tasks show $task ?
  tasks patch $task
  tasks log $task --kind test_log
  tasks handoff $task --state needs_review --owner human
  tasks cancel $task ?
  tasks cleanup $task --discard
  tasks sweep --days 1
  repos remove shop

  agents create Ada
  agents update ada --title Lead
  agents send ada $secret ?
  ada:/(?<="id": ?")[^"]+/ agents show ada --json
  sessions answer $ada -
  agents secrets ada
  agents delete-secret ada shop.token
  agents abort ada
  agents remember ada Fridays
  fact:/(?<="id": ?")[^"]+/ agents memory ada --json
  agents forget ada $fact
  agents clone ada Bob
  agents list
  agents broadcast $hello all
  agents run ada $hello
  agents discuss $hello ada bob --rounds 1
  room= rooms create Design ada bob --rounds 1
  rooms send $room $hello
  rooms list
  rooms show $room
  rooms update $room --member ada
  rooms delete $room
  agents delete bob
  automation= automations create ada Yearly $hello --cron $yearly
  automations list
  automations show $automation
  automations update $automation --cron $yearly --timezone Europe/Lisbon
  automations disable $automation
  automations enable $automation
  automations run $automation
  automations delete $automation
  automations connect github
  automations listeners
  automations disconnect github
  job submit $dir/job.json --wait
  job show choice
  job list
  job delete choice
  search hello
  digest
  usage
  audit

  project= workspaces create --template git-repo --param REPO=$repo
  workspaces list
  policy presets
  policy apply frugal --project $project
  policy show --project $project
  policy state --project $project
  policy set $dir/policy.json --project $project
  policy reset --project $project
  rules set WebFetch never --project $project
  rule:/rule_\\w+/ rules list --project $project --json
  rules check true --project $project
  seat fill $project --powers assign --goal $seated
  seat show $project
  seat update $project --powers speak
  need:/(?<="id": ?")[^"]+/ seat needs $project --json
  seat answer $project $need Yes
  seat recall $project Yes
  rules refuse $rule --project $project
  rules delete $rule --project $project
  seat doctrine $project
  seat brief $project
  seat stand-down $project
  item= queue add $project Round --test true
  queue list $project
  queue claim $project $item
  queue reset $project $item
  queue claim $project $item
  queue finish $project $item --outcome Done
  queue delete $project $item
  workers start $project slow builder $slow
  workers list $project
  workers show $project slow
  workers stop $project slow
  workers send $project slow $hello
  workers own $project slow
  seat reports $project
  resident= sessions create --workspace-id $project
  seat adopt $project $resident
  workspaces delete $project --sessions --files`;

const report = (fields) => ({ text: `## RESULT\n${fields}\nsummary: Did it` });

function prepare(dir) {
  const hello = script({ text: "hello" });
  const job = { schema_version: 1, job_id: "choice", idempotency_key: "choice", seats: ["Ada"], goal: hello, done_when: "Chosen" };
  for (const [name, content] of Object.entries({ job, template: { steps: [] }, policy: { limits: { maxWorkers: 2 } } })) {
    fs.writeFileSync(path.join(dir, `${name}.json`), JSON.stringify(content));
  }
  const deliver = [call("write", { path: "uploads/out.md", content: "Blue" }), call("deliver_result", { summary: "made", files: ["uploads/out.md"] })];
  const asking = report("status: needs_approval\nneeds: May I?");
  return {
    dir, hello, repo: makeRepo(100), yearly: "0 0 1 1 *",
    change: script(bash("echo changed > answer"), report("status: done")),
    ask: script(call("ask_text", { question: "Which colour?" }), ...deliver, { text: "done" }),
    approval: script(asking, asking, report("status: done")),
    secret: script(call("request_secret", { label: "Token", connector: "shop", field: "token" }), { text: "thanks" }),
    seated: script(call("raise_need", { text: "Go on?", recommend: "Yes" }), call("set_rule", { match: "WebFetch", setting: "allow" }), { text: "asked" }),
    slow: script(bash("sleep 60")),
  };
}

export async function tour({ garage }) {
  const values = prepare(garage.root);
  const figures = { hello_ms: await timed(() => run(garage, ["hello"], { OPENAI_API_KEY: "" })) };
  for (const line of TOUR.trim().split(/\s*\n\s*/)) {
    const [, name, pattern, command, anyVerdict] = line.match(/^(?:(\w+)(?:=|:\/(.+?)\/) )?(.+?)( \?)?$/);
    const args = command.split(" ").map((word) => word.replace(/\$(\w+)/, (_, used) => values[used]));
    const verb = command.match(/[a-z]+( [a-z][a-z-]*)?/)[0].replace(/[ -]/g, "_");
    figures[`${verb}_ms`] = await timed(async () => {
      const options = { anyVerdict, cwd: values.repo, input: args.includes("-") ? "a secret\n" : undefined };
      const out = await run(garage, args, { GLORP_ENDPOINT: garage.url, GLORP_API_KEY: garage.adminKey }, options);
      if (name) values[name] = pattern ? out.match(pattern)?.[0] : out.trim();
      assert.ok(!name || values[name], `${line} printed ${out}`);
    });
  }
  return { ...figures, median_verb_ms: median(Object.values(figures)) };
}
