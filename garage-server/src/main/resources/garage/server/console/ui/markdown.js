// Only marked's tokenizer is used. Elements are made here, from a fixed list, so HTML in the text stays text.
import { h } from "../lib/dom.js";
import { Lexer } from "../vendor/marked.js";
import { code } from "./code.js";
import { patch } from "./diff.js";

/** @import { MarkedToken, Token, Tokens } from "../vendor/marked.js" */

const LONGEST = 100_000;

/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00a0" };

/** @param {string} text */
export function markdown(text) {
  try {
    if (text.length <= LONGEST) {
      return h("div.markdown", {}, nodes(Lexer.lex(text, { gfm: true })));
    }
  } catch {
    // Nested too deeply to follow.
  }
  return h("div.verbatim", {}, text);
}

/**
 * @param {Token[]} tokens
 * @returns {Child}
 */
const nodes = (tokens) => /** @type {MarkedToken[]} */ (tokens).map(node);

/**
 * @param {MarkedToken} token
 * @returns {Child}
 */
function node(token) {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "text":
      return token.tokens
        ? nodes(token.tokens)
        : token.text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (_, name) => ENTITIES[name]);
    case "escape":
      return token.text;
    case "paragraph":
      return h("p", {}, nodes(token.tokens));
    case "heading":
      return h(`h${Math.min(6, token.depth + 2)}`, {}, nodes(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, {}, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type, {});
    case "codespan":
      return h("code", {}, token.text);
    case "code":
      return token.lang === "diff" ? patch(token.text) : code(token.text);
    case "list":
      return h(token.ordered ? "ol" : "ul", { start: token.ordered && token.start }, nodes(token.items));
    case "list_item":
      return h("li", {}, nodes(token.tokens));
    case "checkbox":
      return h("input", { type: "checkbox", disabled: true, checked: token.checked });
    case "table":
      return grid(token);
    case "link":
      return link(token, nodes(token.tokens));
    case "image": // Never loaded, since its address could carry data away.
      return link(token, token.text || token.href);
    case "html":
      return h(token.block ? "p.verbatim" : "span", {}, token.raw.trimEnd());
    default:
      return /** @type {Token} */ (token).raw;
  }
}

/**
 * @param {Tokens.Link | Tokens.Image} token
 * @param {Child} label
 */
function link({ href, raw }, label) {
  return /^https?:\/\//i.test(href)
    ? h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, label)
    : raw;
}

/** @param {Tokens.Table} token */
function grid({ header, rows }) {
  const cell = (/** @type {Tokens.TableCell} */ { header, align, tokens }) =>
    h(header ? "th" : "td", { "data-align": align }, nodes(tokens));
  const row = (/** @type {Tokens.TableCell[]} */ cells) => h("tr", {}, cells.map(cell));
  return h("div.table", {}, h("table", {}, h("thead", {}, row(header)), h("tbody", {}, rows.map(row))));
}
