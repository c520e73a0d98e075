import { api, BASE, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { code } from "../ui/code.js";
import { save } from "../ui/files.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { badge, empty, fold, heading, section } from "../ui/parts.js";
import { OpenApi } from "../ui/schema.js";

/** @import { Operation } from "../ui/schema.js" */

/** @type {Record<string, import("../ui/parts.js").Tone>} */
const TONES = { GET: "active", POST: "good", PUT: "warning", DELETE: "bad" };

const FIRST = ["sessions", "tasks"];

export async function reference() {
  const document = new OpenApi(await api("GET /openapi.json"));
  const all = document.operations();
  const list = h("div.outlet", {});

  /** @param {string} text */
  function show(text) {
    const found = all.filter((each) => `${each.method} ${each.path} ${each.summary}`.toLowerCase().includes(text));
    const byGroup = [...Map.groupBy(found, groupOf)].sort(([, one], [, other]) => rank(one[0]) - rank(other[0]));
    const groups = byGroup.map(([name, operations]) =>
      section(
        words(name),
        h(
          "div.folds",
          {},
          operations.map((operation) => entry(document, operation)),
        ),
      ),
    );
    fill(list, groups.length ? groups : empty("search", "No route matches", "Try a path, or a word of its summary."));
  }

  /** @param {Operation} operation */
  function groupOf({ path }) {
    const first = (/** @type {string} */ of) => of.split(/[/.]/)[1];
    return all.filter((other) => first(other.path) === first(path)).length > 2 ? first(path) : "server";
  }

  /** @param {Operation} operation */
  const rank = (operation) => [...FIRST, groupOf(operation)].indexOf(groupOf(operation));

  show("");
  const download = async () => save(await request("GET /openapi.yaml"), "garage.yaml");
  return h(
    "div.page",
    {},
    heading("API reference", h("code", {}, BASE), button([icon("download"), "OpenAPI"], download)),
    markdown(document.description),
    h("input.search", {
      type: "search",
      name: "q",
      placeholder: "Filter routes",
      "aria-label": "Filter routes",
      "aria-keyshortcuts": "/",
      oninput: (event) => show(event.target.value.trim().toLowerCase()),
    }),
    list,
  );
}

/**
 * @param {OpenApi} document
 * @param {Operation} operation
 */
function entry(document, { method, path, summary, scope, parameters, body, responses }) {
  const key = scope ? ` \\\n  -H "Authorization: Bearer $KEY"` : "";
  const payload = body?.content?.["application/json"] ? ` \\\n  -d @body.json` : "";
  const line = [
    h("span.method", {}, badge(method, TONES[method])),
    h("code", {}, path),
    h("span.grow.clip.muted.minor", {}, summary.replaceAll("`", "")),
    h("small", {}, scope ?? "open"),
  ];
  return fold(line, () =>
    h(
      "div.operation",
      {},
      markdown(summary),
      code(`curl -X ${method} ${BASE}${path}${key}${payload}`),
      parameters.length > 0 && [h("h3", {}, "Parameters"), document.parameters(parameters)],
      body && [h("h3", {}, "Body"), document.content(body)],
      responses.map(([status, response]) => [
        h("h3", {}, status, " ", h("span.muted", {}, response.description?.replaceAll("`", ""))),
        document.content(response),
      ]),
    ),
  );
}
