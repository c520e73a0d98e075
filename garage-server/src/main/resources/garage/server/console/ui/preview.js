// An agent wrote these files, so each is shown in a way that cannot run it. The type is chosen here, by the name.
import { parseCsv } from "../lib/csv.js";
import { h } from "../lib/dom.js";
import { code } from "./code.js";
import { patch } from "./diff.js";
import { markdown } from "./markdown.js";
import { table } from "./table.js";

const MOST_TEXT_BYTES = 1 << 20;
const MOST_MEDIA_BYTES = 20 << 20;
const MOST_ROWS = 200;

const MEDIA = new Map(
  Object.entries({
    png: "image/png",
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    gif: "image/gif",
    webp: "image/webp",
    svg: "image/svg+xml",
    mp4: "video/mp4",
    webm: "video/webm",
    mp3: "audio/mpeg",
    wav: "audio/wav",
  }),
);

/**
 * @param {Api.File} file
 * @param {() => Promise<Response>} fetchIt
 * @param {AbortSignal} signal
 * @returns {Promise<Child>}
 */
export async function preview({ path, size }, fetchIt, signal) {
  const extension = path.slice(path.lastIndexOf(".") + 1).toLowerCase();
  const type = MEDIA.get(extension);
  if (size > (type ? MOST_MEDIA_BYTES : MOST_TEXT_BYTES)) {
    return note("This file is too large to preview. Download it to open it.");
  }
  const blob = new Blob([await (await fetchIt()).blob()], { type });
  if (type?.startsWith("image/")) {
    // Not a blob: URL, which has the console's origin: an SVG opened from one in a tab of its own would be a page of it.
    return h("img.media", { src: await dataUrl(blob), alt: path });
  }
  if (type) {
    const src = URL.createObjectURL(blob);
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    return h(type.startsWith("video/") ? "video.media" : "audio.media", { src, controls: true });
  }
  const text = await blob.text();
  return extension === "pdf" || text.includes("\0")
    ? note("There is no preview for this kind of file. Download it to open it.")
    : asText(text, extension);
}

/**
 * @param {string} text
 * @param {string} extension
 */
function asText(text, extension) {
  switch (text && extension) {
    case "":
      return note("This file is empty.");
    case "md":
    case "markdown":
      return h("div.document", {}, markdown(text));
    case "csv":
    case "tsv":
      return sheet(parseCsv(text, extension === "csv" ? "," : "\t", MOST_ROWS + 2));
    case "diff":
    case "patch":
      return patch(text);
    case "htm":
    case "html":
      return [note("HTML is shown as its source, and is never run here."), code(text)];
    default:
      return code(text);
  }
}

/** @param {string[][]} rows */
const sheet = ([head, ...rows]) => [
  table(
    rows.slice(0, MOST_ROWS),
    head.slice(0, MOST_ROWS).map((name, index) => [name, (row) => row[index]]),
  ),
  rows.length > MOST_ROWS && note(`These are the first ${MOST_ROWS} rows.`),
];

/** @param {string} text */
const note = (text) => h("p.aside", {}, text);

/**
 * @param {Blob} blob
 * @returns {Promise<string>}
 */
export const dataUrl = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
