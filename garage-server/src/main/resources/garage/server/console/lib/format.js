const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} amount */
export const compact = (amount) => COMPACT.format(amount);

/** @param {number} amount */
export const count = (amount) => amount.toLocaleString("en");

/**
 * @param {number} amount
 * @param {string} noun
 */
export const plural = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} amount */
export function dollars(amount) {
  const digits = amount > 0 && amount < 0.01 ? 4 : 2;
  return `$${amount.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** @param {{ cost_usd: number, cost_known: boolean }} spent */
export const cost = (spent) =>
  spent.cost_known ? dollars(spent.cost_usd) : spent.cost_usd ? `~${dollars(spent.cost_usd)}` : "Unpriced";

/** @param {{ tokens_in: number, tokens_out: number }} spent */
export const tokens = (spent) => compact(spent.tokens_in + spent.tokens_out);

/** @param {number} size */
export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log2(size || 1) / 10));
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) {
    return `${Math.round(ms)} ms`;
  }
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {string | number} time */
export const moment = (time) => MOMENT.format(new Date(time));

/** @param {string | number} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - new Date(time).getTime()) / 60_000);
  if (minutes < 60) {
    return minutes < 1 ? "just now" : `${minutes} min ago`;
  }
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)} h ago` : DATE.format(new Date(time));
}

/**
 * "needs_input" as "Needs input".
 * @param {string} name
 */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {unknown} value */
export const json = (value) => JSON.stringify(value, null, 2);

/**
 * For text that a person judges by reading: characters that would reorder or hide it are spelled out.
 * @param {string} text
 */
export const legible = (text) =>
  text.replace(
    /[\0-\x08\x0b\x0c\x0e-\x1f\u200b\u202a-\u202e\u2066-\u2069]/g,
    (hidden) => `\\u${hidden.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
