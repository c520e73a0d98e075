import { api, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { can } from "../lib/identity.js";
import { attempt, button, iconButton, toast } from "./buttons.js";
import { confirm } from "./dialog.js";
import { icon } from "./icons.js";
import { empty, failure, fold, time } from "./parts.js";
import { preview } from "./preview.js";
import { region } from "./region.js";

/** @typedef {{ route: "/sessions/{id}/files" | "/tasks/{id}/files" | "/tasks/{id}/inputs", id: string }} Folder */

const MOST_LISTED = 500;

/**
 * A folder's files, to look at, add to and delete.
 * @param {AbortSignal} signal
 * @param {Folder} folder
 * @param {string} purpose
 */
export function fileManager(signal, folder, purpose) {
  /** @param {FileList | null | undefined} files */
  const add = (files) =>
    attempt(async () => {
      if (files?.length) {
        toast("Uploading…");
        await upload(folder, [...files]);
        toast("Uploaded");
      }
      picker.value = "";
    });
  /** @type {HTMLInputElement} */
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => add(picker.files) });
  const list = region(
    signal,
    async () => (await api(`GET ${folder.route}`, { id: folder.id })).files,
    (files) =>
      files.length
        ? fileList(signal, folder, files, { deletable: can("run") })
        : empty("file", "No files yet", can("run") && "Drop files here to upload them."),
    { live: folder.id },
  );
  return h(
    "div.stack",
    {
      ondragover: (/** @type {DragEvent} */ event) => event.preventDefault(),
      ondrop(/** @type {DragEvent} */ event) {
        event.preventDefault();
        add(event.dataTransfer?.files);
      },
    },
    h(
      "div.row",
      {},
      h("p.grow.muted", {}, purpose),
      can("run") && [picker, button([icon("upload"), "Upload"], () => picker.click())],
    ),
    list,
  );
}

/**
 * @param {AbortSignal} signal
 * @param {Folder} folder
 * @param {Api.File[]} files
 * @param {{ deletable?: boolean, opened?: number }} options
 */
export function fileList(signal, { route, id }, files, { deletable = false, opened = 0 }) {
  /** @type {(file: Api.File, index: number) => Child} */
  const row = (file, index) => {
    const { path } = file;
    const fetchIt = () => request(`GET ${route}/{path}`, { id, path });
    const remove = () =>
      confirm("Delete this file?", path, "Delete", () => api(`DELETE ${route}/{path}`, { id, path }));
    const summary = [
      h("code.grow.clip", {}, path),
      h("small", {}, bytes(file.size)),
      h("small.minor", {}, time(file.modified_at)),
      iconButton("download", `Download ${path}`, async () => save(await fetchIt(), path)),
      deletable && iconButton("trash", `Delete ${path}`, remove),
    ];
    const content = () => {
      const place = h("div.preview", {}, h("div.skeleton", {}));
      preview(file, fetchIt, signal)
        .catch(failure)
        .then((shown) => fill(place, shown));
      return place;
    };
    return fold(summary, content, index < opened);
  };
  return [
    h("div.folds", {}, files.slice(0, MOST_LISTED).map(row)),
    files.length > MOST_LISTED && h("p.muted", {}, `These are the first ${MOST_LISTED} of ${count(files.length)}.`),
  ];
}

/**
 * @param {Folder} folder
 * @param {File[]} files
 */
export function upload({ route, id }, files) {
  const body = new FormData();
  files.forEach((file) => body.append("file", file));
  return api(`POST ${route}`, { id }, body);
}

/**
 * Hands a reply to the browser as a download. A link to the route would need the key in its URL.
 * @param {Response} response
 * @param {string} path
 */
export async function save(response, path) {
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  h("a", { href, download: path.slice(path.lastIndexOf("/") + 1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
