import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { keepCredential, me } from "../lib/identity.js";
import { button, newButton } from "../ui/buttons.js";
import { code } from "../ui/code.js";
import { ask, confirm, dialog } from "../ui/dialog.js";
import { columns, input, select } from "../ui/form.js";
import { badge, callout, empty, heading, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/** @type {import("../ui/form.js").Option[]} */
const SCOPES = [
  ["run,read", "Run: start and steer work"],
  ["read", "Read: only look"],
  ["admin", "Admin: everything, everywhere"],
];

/** @param {Visit} visit */
export const keys = ({ signal }) =>
  h(
    "div.page",
    {},
    heading(
      "Keys",
      "Those of every namespace. Only their hashes are stored.",
      newButton("New key", () => newKey()),
    ),
    region(
      signal,
      () => api("GET /keys"),
      ({ data }) => keyTable(data),
    ),
  );

/** @param {Api.Key[]} all */
export const keyTable = (all) =>
  all.length
    ? table(all, [
        ["Key", (key) => subject(key.name, h("code", {}, `${key.keyPrefix}…`)), "main"],
        ["Scopes", (key) => key.scopes.join(", ")],
        ["Namespace", (key) => key.namespace ?? (key.scopes.includes("admin") ? "All" : "default"), "minor"],
        ["Last used", (key) => (key.lastUsed ? time(key.lastUsed) : "Never"), "minor"],
        ["Expires", (key) => (key.expiresAt ? moment(key.expiresAt) : "Never"), "minor"],
        ["", (key) => (key.revoked ? badge("Revoked") : button("Revoke", () => revoke(key))), "end"],
      ])
    : empty("key", "No keys", "A program, or a person, needs one to call the API.");

/** @param {string} [namespace] */
export async function newKey(namespace) {
  const { namespaces } = await api("GET /namespaces");
  /** @type {import("../ui/form.js").Option[]} */
  const places = namespaces.map((each) => [each.is_default ? "" : each.id, each.name]);
  const fields = [
    !me.authenticated &&
      callout("warning", "The first key turns auth on, and this tab goes on with it. Make it an admin key."),
    input("name", "Name", { required: true, placeholder: "What or who it is for" }),
    columns(
      select("scopes", "Access", SCOPES, { value: me.authenticated ? null : "admin" }),
      select("namespace", "Namespace", places, { value: namespace }),
    ),
    input("expires", "Expires", { type: "datetime-local" }, "Left empty, it never does."),
  ];
  ask("New key", fields, "Create", async (values) => {
    const expires = values.text("expires");
    const body = {
      name: values.text("name"),
      scopes: values.text("scopes")?.split(","),
      namespace: values.text("namespace"),
      expires_at: expires && new Date(expires).toISOString(),
    };
    const { key = "" } = (await api("POST /keys", {}, body)).data;
    const shown = dialog("Your new key", [h("p", {}, "Copy it now. It will not be shown again."), code(key)]);
    if (!me.authenticated) {
      keepCredential(key, false);
      shown.addEventListener("close", () => location.reload());
    }
  });
}

/** @param {Api.Key} key */
const revoke = ({ id, name }) =>
  confirm(`Revoke ${name}?`, "Whatever uses it is refused from now on.", "Revoke", () =>
    api("DELETE /keys/{id}", { id }),
  );
