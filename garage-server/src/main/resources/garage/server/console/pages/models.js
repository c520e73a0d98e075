import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { compact } from "../lib/format.js";
import { can, namespaceId } from "../lib/identity.js";
import { button, iconButton, newButton, toast } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { amount, checkbox, columns, input, options, select } from "../ui/form.js";
import { badge, empty, heading, section } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";

/** Every tenant inherits the default namespace's models, so those are the admin's. */
const mayEdit = () => can(namespaceId() === "default" ? "admin" : "run");

/** @param {Visit} visit */
export const models = ({ signal }) =>
  h(
    "div.page",
    {},
    heading("Models", "A provider is an account. A profile is one of its models, with settings."),
    section(
      "Profiles",
      region(signal, () => api("GET /models/profiles"), profiles),
      mayEdit() && newButton("Add profile", addProfile),
    ),
    section(
      "Providers",
      region(signal, () => api("GET /models/providers"), providers),
      mayEdit() && button("Add provider", () => editProvider()),
    ),
  );

/** @param {Api.Profiles} found */
function profiles({ profiles: all, active_profile_id: active }) {
  /** @param {Api.Profile} profile */
  const actions = (profile) => {
    const { id, label } = profile;
    const remove = () =>
      confirm(`Delete ${label}?`, "Sessions can no longer run on it.", "Delete", () =>
        api("DELETE /models/profiles/{id}", { id }),
      );
    return h(
      "div.row",
      {},
      id === active
        ? badge("Default", "good")
        : mayEdit() && button("Make default", () => api("POST /models/profiles/{id}/activate", { id })),
      mayEdit() && [
        iconButton("pencil", `Change the reasoning of ${label}`, () => setReasoning(profile)),
        iconButton("trash", `Delete ${label}`, remove),
      ],
    );
  };
  const note = (/** @type {Api.Profile} */ { provider_id, model, engine, fallback }) =>
    [
      `${provider_id} / ${model}`,
      engine && `run by ${engine}`,
      fallback.length && `falls back to ${fallback.join(", ")}`,
    ]
      .filter(Boolean)
      .join(" · ");
  return all.length
    ? table(all, [
        ["Profile", (each) => subject(each.label, note(each)), "main"],
        ["Reasoning", (each) => each.reasoning_label, "minor"],
        ["Context", (each) => (each.context_limit ? compact(each.context_limit) : "The model's"), "end minor"],
        ["", actions, "end"],
      ])
    : empty(
        "chip",
        "No profiles",
        "Without one, sessions use the first provider that has a key, and its default model.",
      );
}

/** @param {Api.Providers} found */
function providers({ providers: all }) {
  /** @param {Api.Provider} provider */
  const actions = (provider) => {
    const { id } = provider;
    const test = async () =>
      toast(`${id} lists ${(await api("GET /models/providers/{id}/models", { id })).models.length} models`);
    const remove = () =>
      confirm(`Delete ${id}?`, "Its key and its profiles go too.", "Delete", () =>
        api("DELETE /models/providers/{id}", { id }),
      );
    return h(
      "div.row",
      {},
      button("Test", test),
      mayEdit() && [
        iconButton("pencil", `Edit ${id}`, () => editProvider(provider)),
        iconButton("trash", `Delete ${id}`, remove),
      ],
    );
  };
  return all.length
    ? table(all, [
        ["Provider", (each) => subject(each.id, each.base_url), "main"],
        ["Format", (each) => each.adapter ?? each.based_on, "minor"],
        ["Key", (each) => (each.has_api_key ? badge("Stored", "good") : badge("None")), "minor"],
        ["", actions, "end"],
      ])
    : empty(
        "key",
        "No stored providers",
        "Keys in the server's environment, such as ANTHROPIC_API_KEY, work without being listed here.",
      );
}

/** @param {Api.Provider} [provider] */
async function editProvider(provider) {
  const catalog = await api("GET /models/catalog");
  const known = catalog.providers.map((each) => each.id);
  /** @type {import("../ui/form.js").Option[]} */
  const adapters = catalog.adapters.map((each) => [each.id, each.label]);
  const fields = [
    input(
      "id",
      "Name",
      { required: true, list: "known", value: provider?.id, readonly: Boolean(provider) },
      `One of ${known.join(", ")}, or a name of your own.`,
    ),
    h("datalist", { id: "known" }, options(known)),
    input(
      "apiKey",
      "API key",
      { type: "password", autocomplete: "new-password", placeholder: provider?.has_api_key && "Unchanged" },
      "Stored encrypted, and never shown again.",
    ),
    input("baseURL", "Base URL", { type: "url", value: provider?.base_url }, "Needed for a provider of your own."),
    columns(
      select("basedOn", "Behaves as", [["", "Itself"], ...known], { value: provider?.based_on }),
      select("adapter", "Format", [["", "Its usual one"], ...adapters], { value: provider?.adapter }),
    ),
  ];
  ask(provider ? `Edit ${provider.id}` : "Add a provider", fields, "Save", (values) => {
    const before = { baseURL: provider?.base_url, basedOn: provider?.based_on, adapter: provider?.adapter };
    const changed = Object.entries(before)
      .filter(([name, old]) => values.text(name) !== (old ?? undefined))
      .map(([name]) => [name, values.text(name) ?? null]);
    return api(
      "POST /models/providers",
      {},
      { id: values.text("id"), apiKey: values.text("apiKey"), ...Object.fromEntries(changed) },
    );
  });
}

async function addProfile() {
  const [catalog, stored, existing] = await Promise.all([
    api("GET /models/catalog"),
    api("GET /models/providers"),
    api("GET /models/profiles"),
  ]);
  const ids = [...new Set([...stored.providers, ...catalog.providers].map((each) => each.id))];
  const suggestions = h("datalist", { id: "models" });
  const suggest = (/** @type {string} */ id) =>
    fill(suggestions, options(catalog.providers.find((each) => each.id === id)?.default_models ?? []));
  suggest(ids[0]);
  /** @type {import("../ui/form.js").Option[]} */
  const others = existing.profiles.map((each) => [each.id, each.label]);
  const fields = [
    columns(
      select("provider", "Provider", ids, { onchange: (event) => suggest(event.target.value) }),
      input("model", "Model", { required: true, list: "models" }),
    ),
    suggestions,
    columns(input("label", "Label"), amount("context", "Context limit in tokens", { min: 1024 })),
    columns(
      select("fallback", "On an outage, fall back to", [["", "Nothing"], ...others]),
      input("engine", "Engine", { placeholder: "Garage's own loop" }),
    ),
    checkbox("activate", "Make it the default", others.length === 0),
  ];
  ask("Add a profile", fields, "Add", (values) =>
    api(
      "POST /models/profiles",
      {},
      {
        providerId: values.text("provider"),
        model: values.text("model"),
        label: values.text("label"),
        contextLimit: values.number("context"),
        fallback: values.lines("fallback"),
        engine: values.text("engine"),
        activate: values.flag("activate"),
      },
    ),
  );
}

/** @param {Api.Profile} profile */
async function setReasoning({ id, label, provider_id: provider, model, reasoning }) {
  const offered = (await api("GET /models/reasoning-options", { provider, model })).options;
  if (!offered.length) {
    return toast(`${model} has no reasoning settings`);
  }
  /** @type {import("../ui/form.js").Option[]} */
  const choices = offered.map((each) => [JSON.stringify(each.value), each.label]);
  const field = select(
    "reasoning",
    "Reasoning",
    choices,
    { value: JSON.stringify(reasoning) },
    "The profile's id changes with it.",
  );
  ask(label, field, "Save", (values) =>
    api("POST /models/profiles/{id}/reasoning", { id }, { reasoning: JSON.parse(values.text("reasoning") ?? "null") }),
  );
}
