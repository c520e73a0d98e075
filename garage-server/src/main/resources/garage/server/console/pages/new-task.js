import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/links.js";
import { MODES } from "../session/composer.js";
import { profileOptions } from "../session/details.js";
import { attempt } from "../ui/buttons.js";
import { upload } from "../ui/files.js";
import { amount, checkbox, columns, form, input, paramFields, select, textarea } from "../ui/form.js";
import { callout, fold, heading } from "../ui/parts.js";

const DELEGATE = {
  name: "delegate",
  description: "A tested patch for a repository",
  inputs: [],
};

/** @param {Visit} visit */
export async function newTask({ query }) {
  const [{ types }, { repos }, profiles] = await Promise.all([
    api("GET /tasks/types"),
    api("GET /repos"),
    profileOptions(),
  ]);
  /** @type {Api.TaskType[]} */
  const all = [...types.filter((type) => type.name !== DELEGATE.name), DELEGATE];
  const first =
    [query.get("type"), "report"].flatMap((name) => all.find((type) => type.name === name) ?? [])[0] ?? all[0];
  const inputs = h("div.outlet", {});
  const mode = select("mode", "Permissions", MODES, { value: "bypass" });

  /** @param {Api.TaskType} type */
  function choose(type) {
    mode.hidden = type === DELEGATE;
    fill(
      inputs,
      type === DELEGATE
        ? delegationFields(repos, profiles, query.get("repo"))
        : [
            paramFields(type.inputs),
            input(
              "files",
              "Input files",
              { type: "file", multiple: true },
              "Put in the workspace's inputs folder before the task starts.",
            ),
          ],
    );
  }

  /** @param {Api.TaskType} type */
  const card = (type) =>
    h(
      "label.card",
      {},
      h("input", {
        type: "radio",
        name: "type",
        value: type.name,
        checked: type === first,
        onchange: () => choose(type),
      }),
      h("strong", {}, type.name),
      h("small", { title: type.description }, type.description),
    );

  const limits = () => [
    columns(
      amount("max_cost_usd", "Most to spend, in dollars", { step: "any" }),
      amount("max_minutes", "Most minutes", { step: "any" }),
      amount("max_steps", "Most model replies"),
    ),
    columns(mode, input("callback_url", "Webhook URL", { type: "url" })),
  ];
  choose(first);
  const fields = [
    h("div.types", { role: "radiogroup", "aria-label": "Type" }, all.map(card)),
    textarea("prompt", "Prompt", {
      rows: 5,
      required: true,
      placeholder: "What is to be done, and what does good look like?",
    }),
    inputs,
    fold("Budget, permissions and webhook", () => h("div.stack", {}, limits())),
  ];
  return h(
    "div.page.narrow",
    {},
    heading("New task", "Choose a type. Its inputs follow."),
    form(fields, "Submit", submit),
  );
}

/**
 * @param {Api.Repo[]} repos
 * @param {import("../ui/form.js").Option[]} profiles
 * @param {string | null} chosen
 */
function delegationFields(repos, profiles, chosen) {
  const names = repos.map((repo) => repo.name);
  return [
    !repos.length &&
      callout("warning", "First an admin must ", h("a", { href: "#/repos" }, "register a repository"), "."),
    columns(
      select("param.repo", "Repository", names, { required: true, value: chosen }),
      input("param.base_ref", "Base", { placeholder: "The repository's default" }),
    ),
    columns(
      input("param.test_command", "Test command", { placeholder: "The repository's default" }),
      select("param.profile", "Model", [["", "The default"], ...profiles]),
    ),
    columns(
      amount("param.attempts", "Attempts", { min: 1, max: 8, placeholder: 1 }),
      amount("param.auto_fix_rounds", "Rounds to fix failing tests", { max: 3 }),
      amount("param.timeout_minutes", "Timeout in minutes", { min: 1, max: 120 }),
    ),
    input("param.known_failures", "Known failures", { placeholder: "Tests to disregard, separated by commas" }),
    checkbox("param.allow_test_changes", "The task is meant to change existing tests"),
    checkbox("param.allow_installs", "Let the worker add or upgrade dependencies"),
    checkbox("param.auto_review", "Have a second agent review the patch"),
  ];
}

/** @param {import("../ui/form.js").Values} values */
async function submit(values) {
  const files = values.files("files");
  const budget = ["max_cost_usd", "max_minutes", "max_steps"].filter((name) => values.text(name));
  const { id } = await api(
    "POST /tasks",
    {},
    {
      type: values.text("type"),
      input: { prompt: values.text("prompt"), params: values.under("param.") },
      permission_mode: values.text("type") === DELEGATE.name ? undefined : values.text("mode"),
      budget: budget.length ? Object.fromEntries(budget.map((name) => [name, values.number(name)])) : undefined,
      callback_url: values.text("callback_url"),
      defer_start: files.length > 0,
    },
  );
  go("tasks", id);
  if (files.length) {
    await attempt(() => startWith(id, files));
  }
}

/**
 * If this is cut short, the task stays staged, and its page has the means to finish.
 * @param {string} id
 * @param {File[]} files
 */
async function startWith(id, files) {
  let status;
  do {
    ({ status } = await api("GET /tasks/{id}", { id, wait_ms: 30_000 }));
  } while (status === "queued");
  if (status === "staged") {
    await upload({ route: "/tasks/{id}/inputs", id }, files);
    await api("POST /tasks/{id}/start", { id });
  }
}
