// What waits for a person, answered in place: a session's slot, a task's question, or what a seat asks.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { legible } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { button } from "../ui/buttons.js";
import { code } from "../ui/code.js";
import { form, input, textarea } from "../ui/form.js";
import { icon } from "../ui/icons.js";
import { markdown } from "../ui/markdown.js";
import { facts } from "../ui/parts.js";
import { toolInput } from "./tool.js";

/**
 * @typedef {object} SlotInput
 * @property {string} [toolName]
 * @property {Record<string, unknown>} [toolInput]
 * @property {string} [question]
 * @property {string} [message]
 * @property {string} [title]
 * @property {string} [yesLabel]
 * @property {string} [noLabel]
 * @property {boolean} [danger]
 * @property {{ label: string, value?: string, description?: string, style?: string }[]} [options]
 * @property {boolean} [allowCustom]
 * @property {string} [helpText]
 * @property {string} [label]
 * @property {string} [origin]
 * @property {string} [description]
 * @property {string} [placeholder]
 * @property {string} [initial]
 */

/**
 * @param {string} id the session's
 * @param {Api.Slot} slot
 * @param {Child} [origin] where it comes from, when it is shown elsewhere
 */
export function slotCard(id, { slotId, renderer, input: shown }, origin) {
  const asked = /** @type {SlotInput} */ (shown);
  const send = (/** @type {Api.SlotAnswer} */ answer) =>
    api("POST /sessions/{id}/slots/{slotId}", { id, slotId }, answer);
  const give = (/** @type {unknown} */ value) => send({ value });
  const prompt = asked.question ?? asked.message ?? "";
  const help = asked.helpText && h("p.muted.verbatim", {}, asked.helpText);
  const decline = button("Decline", () => send({ action: "reject" }), "quiet");
  switch (renderer) {
    case "permission_request":
      return card(origin, permissionTitle(asked), toolInput(asked.toolName ?? "", asked.toolInput ?? {}), [
        button("Approve", () => send({ action: "approve" }), "primary"),
        button("Deny", () => send({ action: "deny" })),
      ]);
    case "confirm":
      // A dangerous one quotes a command, of which Markdown could hide a part.
      return card(
        origin,
        "Confirm",
        [asked.danger ? code(prompt) : markdown(prompt), help],
        [
          button(asked.yesLabel ?? "Yes", () => give(true), asked.danger ? "danger" : "primary"),
          button(asked.noLabel ?? "No", () => give(false)),
        ],
      );
    case "secret":
      return card(
        origin,
        "A secret is asked for",
        secretTerms(asked),
        form(
          input("secret", legible(asked.label ?? prompt), {
            type: "password",
            required: true,
            autocomplete: "new-password",
          }),
          "Give",
          (values) => give(values.exact("secret")),
          { beside: decline },
        ),
      );
    case "info":
      return card(
        origin,
        asked.title ?? "Notice",
        markdown(prompt),
        button("Got it", () => give(true), "primary"),
      );
    default:
      return card(
        origin,
        "Question",
        [markdown(prompt), help],
        [
          asked.options?.map(({ label, value, description, style }) => {
            const choice = button([label, description && h("small", {}, description)], () => give(value ?? label));
            choice.classList.add("choice");
            choice.dataset.look = style ?? "";
            return choice;
          }),
          asked.allowCustom === false ? h("div.dismiss", {}, decline) : ownWords(asked, give, decline),
        ],
      );
  }
}

/**
 * A delegation that has stopped to ask. Its worker's turn has ended, so there is no slot.
 * @param {string} id the task's
 * @param {Api.Question} question
 * @param {Child} [origin]
 */
export function handoffCard(id, question, origin) {
  const give = (/** @type {string | boolean} */ answer) =>
    api("POST /tasks/{id}/answers", { id }, { question_id: question.id, answer });
  return card(origin, "The worker asks", h("p.verbatim", {}, legible(question.prompt)), [
    question.kind === "confirm" && button("Approve", () => give(true), "primary"),
    button("Reject and cancel", () => give(false)),
    ownWords({ placeholder: "Say how to go on" }, give),
  ]);
}

/**
 * @param {string} id the project's
 * @param {Api.Need} need
 * @param {Child} [origin]
 */
export function needCard(id, { id: need, text, recommend, proof, cost }, origin) {
  const give = (/** @type {string} */ answer) =>
    api("POST /workspaces/{id}/seat/needs/{need}/answer", { id, need }, { answer });
  const grounds =
    (recommend || proof || cost) &&
    facts({ Recommends: recommend && legible(recommend), "Has seen": proof, Cost: cost });
  return card(
    origin,
    "The seat asks",
    [h("p.verbatim", {}, legible(text)), grounds],
    ownWords({}, give, recommend && button("As recommended", () => give(recommend))),
  );
}

/**
 * A looser setting that the seat has asked for.
 * @param {Api.Rule} rule
 * @param {Child} [origin]
 */
export function ruleCard({ id: rule, project: id, match, setting, pending }, origin) {
  const refuse = () => api("DELETE /workspaces/{id}/rules/{rule}/pending", { id, rule });
  const change = h(
    "p",
    {},
    "The seat wants it changed",
    setting && [" from ", h("strong", {}, setting)],
    " to ",
    h("strong", {}, pending),
    ", for every agent of the project.",
  );
  return card(
    origin,
    "Loosen this rule?",
    [code(match), change],
    [
      button("Approve", () => api("POST /workspaces/{id}/rules", { id }, { match, setting: pending }), "primary"),
      button("Refuse", refuse),
    ],
  );
}

/**
 * The site is the server's word, so it stands apart from the model's.
 * @param {SlotInput} asked
 */
const secretTerms = ({ description, origin }) => [
  description && h("p.verbatim", {}, legible(description)),
  h(
    "p.muted",
    {},
    "It is stored encrypted, and the agent never sees it. ",
    origin ? ["It can be sent only to ", h("strong", {}, legible(origin)), "."] : "It can be sent nowhere.",
  ),
];

/** @param {SlotInput} asked */
function permissionTitle({ toolName, toolInput: { path, description } = {} }) {
  return [
    toolName === "bash" ? "Run this command?" : `Allow ${toolName}?`,
    typeof path === "string" && h("code", {}, legible(path)),
    typeof description === "string" && h("span.muted", {}, description),
  ];
}

/**
 * @param {SlotInput} asked
 * @param {(text: string) => Promise<unknown>} give
 * @param {Child} [beside]
 */
function ownWords({ options, placeholder, initial }, give, beside) {
  const label = options ? "Or in your own words" : "Your answer";
  const box = textarea("answer", label, { rows: 1, required: true, placeholder, value: initial });
  return form(box, "Answer", (values) => give(values.text("answer") ?? ""), { beside });
}

/**
 * @param {Child} origin
 * @param {Child} title
 * @param {Child} content
 * @param {Child} answers
 */
const card = (origin, title, content, answers) =>
  h(
    "section.question",
    { role: "group", "aria-label": "Waiting for you" },
    h("header", {}, icon("alert"), h("h3.grow", {}, title), origin),
    content,
    can("run") ? h("div.row", {}, answers) : h("p.muted", {}, "Answering needs a key with the run scope."),
  );
