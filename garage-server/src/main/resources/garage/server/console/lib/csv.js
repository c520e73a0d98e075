/**
 * The first rows of a CSV or TSV file, by RFC 4180.
 * @param {string} text
 * @param {string} separator
 * @param {number} most
 */
export function parseCsv(text, separator, most) {
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "gy");
  /** @type {string[][]} */
  const rows = [];
  /** @type {string[]} */
  let row = [];
  for (const { 1: quoted, 2: plain, 3: ending, index } of text.matchAll(cell)) {
    if (rows.length === most || (index === text.length && row.length === 0)) {
      break;
    }
    row.push(quoted?.replaceAll('""', '"') ?? plain);
    if (ending !== separator) {
      rows.push(row);
      row = [];
    }
  }
  return rows;
}
