import { agentNames, memberFields, membersOf, withAgents } from "../crew/members.js";
import { remark } from "../crew/remarks.js";
import { api } from "../lib/api.js";
import { h, keyed, outlet } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { go, href } from "../lib/links.js";
import { MODES } from "../session/composer.js";
import { conversation } from "../session/conversation.js";
import { LiveSession } from "../session/live.js";
import { standing, talk } from "../session/talk.js";
import { button, iconButton, newButton } from "../ui/buttons.js";
import { ask, confirm } from "../ui/dialog.js";
import { amount, checkbox, columns, input, select, textarea } from "../ui/form.js";
import { empty, failure, heading, page, status, time } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { subject, table } from "../ui/table.js";
import { padded, tabs } from "../ui/tabs.js";

/** @param {Visit} visit */
export const rooms = ({ signal }) =>
  page(
    heading(
      "Rooms",
      "Where several agents answer you, and each other.",
      can("run") && [button("Start a discussion", () => discuss()), newButton("New room", () => edit())],
    ),
    region(
      signal,
      () => Promise.all([api("GET /rooms"), agentNames()]),
      ([found, names]) =>
        found.rooms.length
          ? table(found.rooms, [
              ["Room", (each) => subject(each.name, who(each, names), href("rooms", each.id)), "main"],
              ["State", (each) => status(each.isRunning ? "working" : "idle")],
              ["Rounds", (each) => each.maxRounds, "end minor"],
              ["Created", (each) => time(each.createdAt), "end minor"],
            ])
          : empty(
              "people",
              "No rooms yet",
              "In a room, up to six agents take turns on each message of yours. For one question and no room, start a discussion.",
              can("run") && button("Create a room", () => edit()),
            ),
      { live: true },
    ),
  );

/**
 * @param {Api.Room} room
 * @param {Record<string, string>} names
 */
const who = ({ memberIds }, names) => memberIds.flatMap((id) => names[id] ?? []).join(", ") || "No members are left";

/** @param {Visit} visit */
export async function room({ id, query, signal }) {
  const load = () => api("GET /rooms/{id}", { id });
  await load();
  const live = new LiveSession(id, signal);
  const state = standing(live, signal);
  /** @param {[Api.Room, Record<string, string>]} found */
  function header([current, names]) {
    document.title = `${current.name} · Garage`;
    return heading(
      current.name,
      [state, h("span", {}, who(current, names)), h("span", {}, `Up to ${plural(current.maxRounds, "round")}`)],
      can("run") && [
        iconButton("pencil", "Edit the room", () => edit(current)),
        button("Discuss", () => discuss(current)),
        iconButton("trash", "Delete the room", () => remove(current)),
      ],
    );
  }
  const post = (/** @type {object} */ message) => api("POST /rooms/{id}/messages", { id }, message);
  const said = conversation(live, signal, { instead: transcript(live, signal) });
  const talking = talk(live, signal, { post, room: true, invitation: "Say something to the room" }, said);
  return h(
    "div.session",
    {},
    region(signal, () => Promise.all([load(), agentNames()]), header),
    tabs(
      signal,
      [{ label: "Transcript", render: () => talking }, padded("Activity", (shown) => conversation(live, shown))],
      query,
    ),
  );
}

/**
 * The stream does not say who has said what, so the transcript is fetched again whenever the stream moves on.
 * @param {LiveSession} live
 * @param {AbortSignal} signal
 */
function transcript(live, signal) {
  const nodes = keyed(
    (/** @type {[number, Api.Remark]} */ [at]) => String(at),
    ([, said]) => remark(said),
  );
  const log = region(
    signal,
    async () => (await api("GET /rooms/{id}", { id: live.id })).turns ?? [],
    (turns) =>
      turns.length
        ? nodes([...turns.entries()])
        : empty("people", "The room is quiet", "Say something, and the members answer in turn until all have passed."),
    { live: live.id },
  );
  const trouble = outlet((/** @type {string} */ text) => text && failure(text));
  let heard = 0;
  live.watch(signal, ({ items }) => {
    const last = items.at(-1);
    trouble.show(last?.kind === "failure" ? last.text : "");
    if (heard !== items.length) {
      heard = items.length;
      log.refresh();
    }
  });
  return h("div.log", { role: "log" }, log, trouble.node);
}

/** @param {Api.Room} [current] */
const edit = (current) =>
  withAgents((names) => {
    const fields = [
      input("name", "Name", { required: true, value: current?.name }),
      memberFields("members", names, current?.memberIds),
      columns(
        rounds("maxRounds", current),
        select("permissionMode", "Permissions", MODES, { value: current?.permissionMode }),
      ),
    ];
    ask(current ? `Edit ${current.name}` : "New room", fields, current ? "Save" : "Create", async (values) => {
      const body = {
        name: values.text("name"),
        members: membersOf(values),
        maxRounds: values.number("maxRounds"),
        permissionMode: values.text("permissionMode"),
      };
      if (current) {
        await api("PATCH /rooms/{id}", { id: current.id }, body);
      } else {
        go("rooms", (await api("POST /rooms", {}, body)).id);
      }
    });
  });

/** @param {Api.Room} [like] whose members and rounds are offered */
const discuss = (like) =>
  withAgents((names) => {
    const fields = [
      textarea("prompt", "Question", { required: true }, "It runs as a task of its own, and changes no agent or room."),
      memberFields("agents", names, like?.memberIds),
      columns(rounds("max_rounds", like), select("mode", "Permissions", MODES, { value: like?.permissionMode })),
      checkbox("with_memory", "Let them read their memory", true),
    ];
    ask("Start a discussion", fields, "Start", async (values) => {
      const params = {
        agents: membersOf(values).join(","),
        max_rounds: values.text("max_rounds"),
        with_memory: String(values.flag("with_memory")),
      };
      const body = {
        type: "discuss",
        input: { prompt: values.text("prompt"), params },
        permission_mode: values.text("mode"),
      };
      go("tasks", (await api("POST /tasks", {}, body)).id);
    });
  });

/**
 * @param {string} name
 * @param {Api.Room} [current]
 */
const rounds = (name, current) => amount(name, "Most rounds", { min: 1, max: 10, value: current?.maxRounds ?? 3 });

/** @param {Api.Room} room */
const remove = ({ id, name }) =>
  confirm(
    `Delete ${name}?`,
    "Its transcript and its own workspace go for good. The agents stay.",
    "Delete",
    async () => {
      await api("DELETE /rooms/{id}", { id });
      go("rooms");
    },
  );
