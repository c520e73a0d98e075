const SVG = "http://www.w3.org/2000/svg";

/** Strokes on a grid of 16. */
const PATHS = {
  alert: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  branch: "M4.5 2v8.5M4.5 10.5a1.75 1.75 0 1 0 .01 0M11.5 2.5a1.75 1.75 0 1 0 .01 0M11.5 6c0 3-4 3-7 3.5",
  chart: "M2 2v12h12M5.5 11V8M9 11V4.5M12.5 11V6.5",
  chat: "M2 4a1.5 1.5 0 0 1 1.5-1.5h9A1.5 1.5 0 0 1 14 4v6a1.5 1.5 0 0 1-1.5 1.5H6.5L3.5 14v-2.5A1.5 1.5 0 0 1 2 10z",
  check: "M3 8.5l3.5 3.5L13 4.5",
  chevron: "M6 4l4 4-4 4",
  chip: "M4 4h8v8H4zM6.5 1.5V4M9.5 1.5V4M6.5 12v2.5M9.5 12v2.5M1.5 6.5H4M1.5 9.5H4M12 6.5h2.5M12 9.5h2.5",
  circle: "M8 2.5a5.5 5.5 0 1 0 .01 0",
  clock: "M8 2a6 6 0 1 0 .01 0M8 4.5V8l2.5 1.5",
  close: "M4 4l8 8M12 4l-8 8",
  code: "M5 4.5L1.5 8 5 11.5M11 4.5L14.5 8 11 11.5M9 3l-2 10",
  contrast: "M8 2a6 6 0 1 0 .01 0M8 2v12M8 5h5M8 8h6M8 11h5",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  download: "M8 2v8.5M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  exit: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  file: "M3.5 1.5H9L12.5 5v9.5h-9zM9 1.5V5h3.5",
  flag: "M3.5 14.5v-12h9l-2 3 2 3h-9",
  folder: "M2 3h4l1.5 2H14v8H2z",
  globe: "M8 2a6 6 0 1 0 .01 0M2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12",
  grid: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z",
  home: "M2.5 13.5v-7L8 2l5.5 4.5v7H10v-4H6v4z",
  image: "M2 3h12v10H2zM2 11l3.5-3.5L9 11l2-2 3 3M10.5 6v.1",
  info: "M8 2a6 6 0 1 0 .01 0M8 7.5V11M8 5.2v.1",
  key: "M5 8a3 3 0 1 0 .01 0M7.2 8.8L13.5 2.5M11.5 4.5l2 2",
  keyboard: "M1.5 4h13v8h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5 9.5h6",
  layers: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  pencil: "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.5 4L12 6.5",
  people:
    "M6 3a2.25 2.25 0 1 0 .01 0M1.5 13.5c0-5 9-5 9 0M10.5 3.2a2.2 2.2 0 0 1 0 4.2M12.3 10.2c1.3.5 2.2 1.6 2.2 3.3",
  person: "M8 2a2.75 2.75 0 1 0 .01 0M2.5 14c0-5.5 11-5.5 11 0",
  plus: "M8 3v10M3 8h10",
  rewind: "M2.5 3v3.5H6M2.7 6.5A5.5 5.5 0 1 1 3 10.3",
  search: "M7 2.5a4.5 4.5 0 1 0 .01 0M10.3 10.3L14 14",
  send: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  shield: "M8 1.5l5.5 2v4c0 3.5-2.5 5.8-5.5 7-3-1.2-5.5-3.5-5.5-7v-4z",
  stop: "M4 4h8v8H4z",
  task: "M2.5 2.5h11v11h-11zM5.5 8l2 2 3-4",
  terminal: "M3 4.5L6.5 8 3 11.5M8.5 12H13",
  trash: "M2.5 4h11M6 4V2h4v2M4 4l.5 10h7L12 4",
  upload: "M8 10.5V2M4.5 5.5L8 2l3.5 3.5M2.5 13.5h11",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
