// The console's shared types. Those of the API are generated from openapi/garage.yaml, so a route or a field that the
// document lacks fails the check.
import type { paths } from "../../../target/console/api.js";

export * from "../../../target/console/api.js";
export as namespace Api;

type Method = "get" | "post" | "put" | "patch" | "delete";

type Operations = {
  [P in keyof paths]: {
    [M in Method]: paths[P][M] extends { responses: infer R } ? { route: `${Uppercase<M>} ${P}`; replies: R } : never;
  }[Method];
}[keyof paths];

type JsonOf<R> = R extends { content: { "application/json": infer Json } } ? Json : undefined;
type Success<R> = JsonOf<R[keyof R & (200 | 201 | 202 | 204)]>;

/** Such as "GET /sessions/{id}". */
export type Route = Operations["route"];
export type Reply<R extends Route> = Success<Extract<Operations, { route: R }>["replies"]>;
export type Params = Record<string, string | number | boolean | undefined>;

declare global {
  /** What an element can hold. A string is always text. */
  type Child = Node | string | number | false | null | undefined | readonly Child[];

  type Tag<Selector> = Selector extends `${infer Name}.${string}` ? Name : Selector;
  type ElementOf<Selector> = HTMLElementTagNameMap[Tag<Selector> & keyof HTMLElementTagNameMap];
  type Props = Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>;

  /** One visit to a page. The signal fires when the person leaves it. */
  interface Visit {
    id: string;
    query: URLSearchParams;
    signal: AbortSignal;
  }

  interface Page {
    /** What follows `#/`. It may end in `/:id`. */
    path: string;
    title: string;
    render(visit: Visit): Child | Promise<Child>;
    scope?: "read" | "run" | "admin";
    /** Its place in the sidebar, and the key that opens it after `g`. */
    nav?: { group: string; icon: import("../../main/resources/garage/server/console/ui/icons.js").Icon; key: string };
  }
}
