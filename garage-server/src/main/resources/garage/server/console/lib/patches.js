/**
 * @typedef {{ kind: "same" | "added" | "removed" | "note", text: string, before?: number, after?: number }} Line
 * @typedef {{ path: string, lines: Line[] }} FileChange
 */

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const BINARY_DATA = /^((literal|delta) \d+|[A-Za-z][!-~]+|)$/;

/**
 * Reads a unified diff. A line that is not understood is kept as a note, since a person may be about to approve it.
 * @param {string} text
 * @returns {FileChange[]}
 */
export function parsePatch(text) {
  /** @type {FileChange[]} */
  const files = [];
  const rows = text.replace(/\n$/, "").split("\n");
  const begin = (/** @type {string} */ path) => files[files.push({ path, lines: [] }) - 1];
  let [before, after, owedBefore, owedAfter] = [0, 0, 0, 0];
  let inGitHeader = false;
  let binary = false;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    const inHunk = owedBefore > 0 || owedAfter > 0;
    const names = row.startsWith("--- ") && rows[at + 1]?.startsWith("+++ ");
    if (row.startsWith("diff --git ")) {
      begin(/ "?b\/(.*?)"?$/.exec(row)?.[1] ?? row);
      [inGitHeader, binary, owedBefore, owedAfter] = [true, false, 0, 0];
    } else if (names && (!inHunk || HUNK.test(rows[at + 2] ?? ""))) {
      const [from, to] = [row, rows[++at]].map((side) => side.slice(4).replace(/^[ab]\/|\t.*/g, ""));
      const file = inGitHeader ? files[files.length - 1] : begin("");
      file.path = to === "/dev/null" ? from : from === to || from === "/dev/null" ? to : `${from} → ${to}`;
      [inGitHeader, binary] = [false, false];
    } else if (!(binary && BINARY_DATA.test(row)) && !(inGitHeader && row.startsWith("index "))) {
      const { lines } = files.at(-1) ?? begin("");
      const hunk = HUNK.exec(row);
      const kind = row[0] === "+" ? "added" : row[0] === "-" ? "removed" : /^( |$)/.test(row) ? "same" : "note";
      if (kind === "note") {
        lines.push({ kind, text: row });
        binary = row === "GIT binary patch";
        if (hunk) {
          [before, owedBefore, after, owedAfter] = hunk.slice(1).map((number) => Number(number ?? 1));
        }
      } else {
        const [old, current] = [kind !== "added", kind !== "removed"];
        const numbers = {
          before: inHunk && old ? before++ : undefined,
          after: inHunk && current ? after++ : undefined,
        };
        lines.push({ kind, text: row.slice(1), ...numbers });
        owedBefore -= Number(old);
        owedAfter -= Number(current);
      }
    }
  }
  return files;
}

/**
 * The lines of one text replaced by another, with what they share at either end as context.
 * @param {string} oldText
 * @param {string} newText
 * @returns {Line[]}
 */
export function replacement(oldText, newText) {
  const [from, to] = [oldText, newText].map((text) => (text ? text.replace(/\n$/, "").split("\n") : []));
  const most = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < most && from[head] === to[head]) {
    head++;
  }
  while (head + tail < most && from.at(-1 - tail) === to.at(-1 - tail)) {
    tail++;
  }
  const as = (/** @type {Line["kind"]} */ kind, /** @type {string[]} */ texts) => texts.map((text) => ({ kind, text }));
  return [
    ...as("same", from.slice(0, head)),
    ...as("removed", from.slice(head, from.length - tail)),
    ...as("added", to.slice(head, to.length - tail)),
    ...as("same", to.slice(to.length - tail)),
  ];
}
