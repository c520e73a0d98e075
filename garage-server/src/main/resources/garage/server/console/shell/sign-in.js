import { request } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { keepCredential, takeNotice } from "../lib/identity.js";
import { checkbox, form, input } from "../ui/form.js";
import { callout } from "../ui/parts.js";
import { tabs } from "../ui/tabs.js";

/** @param {boolean} hasPassword */
export function signIn(hasPassword) {
  const notice = takeNotice();
  const ways = [
    { label: "Password", render: byPassword },
    { label: "API key", render: byKey },
  ];
  return h(
    "main.gate",
    {},
    h(
      "div.card.stack",
      {},
      h("img", { src: "icon.svg", alt: "", width: 40, height: 40 }),
      h("div", {}, h("h1", {}, "Sign in to Garage"), h("p.muted", {}, location.host)),
      notice && callout("warning", notice),
      hasPassword ? tabs(new AbortController().signal, ways) : byKey(),
    ),
  );
}

function byPassword() {
  return entrance(
    [
      input("username", "Username", { required: true, autofocus: true, autocomplete: "username" }),
      input("password", "Password", { required: true, type: "password", autocomplete: "current-password" }),
    ],
    async (values) => {
      const body = { username: values.text("username"), password: values.exact("password") };
      const response = await request("POST /auth/login", {}, { body, key: "" });
      return /** @type {Api.Token} */ (await response.json()).token;
    },
  );
}

function byKey() {
  const hint = ["No key yet? On the server, run ", h("code", {}, "garage keys add me --scopes admin")];
  return entrance(
    [input("key", "API key", { required: true, autofocus: true, type: "password", pattern: "[ -~]+" }, hint)],
    async (values) => {
      const key = values.text("key") ?? "";
      await request("GET /auth/me", {}, { key });
      return key;
    },
  );
}

/**
 * @param {Child[]} fields
 * @param {(values: import("../ui/form.js").Values) => Promise<string>} obtain
 */
function entrance(fields, obtain) {
  return form([fields, checkbox("lasting", "Stay signed in on this device")], "Sign in", async (values) => {
    keepCredential(await obtain(values), values.flag("lasting"));
    location.reload();
  });
}
