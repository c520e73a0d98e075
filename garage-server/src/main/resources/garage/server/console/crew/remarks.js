import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { markdown } from "../ui/markdown.js";
import { avatar, time } from "../ui/parts.js";

/**
 * What was said in a room, a discussion or a job.
 * @param {Api.Remark[]} all
 */
export const remarks = (all) => h("div.log", {}, all.map(remark));

/** @param {Api.Remark} said */
export const remark = ({ kind, speaker, text, timestampMs }) =>
  kind === "user"
    ? h("div.asked.verbatim", { title: moment(timestampMs) }, text)
    : h(
        "div.remark",
        {},
        avatar(speaker),
        h(
          "div.grow",
          {},
          h("header.row", {}, h("strong", {}, speaker), h("small", {}, time(new Date(timestampMs).toISOString()))),
          markdown(text),
        ),
      );
