import { api, ApiError } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { credential, identify, signOut } from "./lib/identity.js";
import { shell } from "./shell/shell.js";
import { signIn } from "./shell/sign-in.js";
import { applyTheme } from "./shell/theme.js";
import { failure } from "./ui/parts.js";

applyTheme();
try {
  const auth = await api("GET /auth/status");
  if (auth.auth_required && !credential()) {
    fill(document.body, signIn(auth.admin_login));
  } else {
    identify(await api("GET /auth/me"));
    fill(document.body, shell());
  }
} catch (error) {
  // A refused key has begun a reload already.
  if (!(error instanceof ApiError && error.status === 401)) {
    const ways = h(
      "div.row",
      {},
      h("a.button", { href: "." }, "Try again"),
      credential() && h("button.button", { onclick: () => signOut() }, "Sign out"),
    );
    fill(document.body, h("main.gate", {}, h("div.stack", {}, failure(error), ways)));
  }
}
