import { h } from "../lib/dom.js";
import { markdown } from "./markdown.js";
import { fold } from "./parts.js";

/**
 * Any object of an OpenAPI document, with the members that are shown.
 * @typedef {object} Part
 * @property {string} [$ref]
 * @property {string} [name]
 * @property {string} [in]
 * @property {string} [summary]
 * @property {string} [description]
 * @property {string | string[]} [type]
 * @property {boolean | string[]} [required]
 * @property {unknown[]} [enum]
 * @property {unknown} [const]
 * @property {Part} [schema]
 * @property {Part} [items]
 * @property {Part} [requestBody]
 * @property {Part[]} [oneOf]
 * @property {Part[]} [parameters]
 * @property {Record<string, Part>} [properties]
 * @property {Record<string, Part>} [content]
 * @property {Record<string, Part>} [responses]
 */

/** @typedef {ReturnType<OpenApi["operations"]>[number]} Operation */

/** An OpenAPI document, and how its schemas are shown. */
export class OpenApi {
  #document;

  /** @param {Record<string, any>} document */
  constructor(document) {
    this.#document = document;
    this.description = String(document.info.description);
  }

  operations() {
    /** @type {Record<string, Part & Record<string, Part & { "x-scope"?: string }>>} */
    const paths = this.#document.paths;
    return Object.entries(paths).flatMap(([path, item]) =>
      ["get", "post", "put", "patch", "delete"]
        .filter((method) => method in item)
        .map((method) => {
          const { summary = "", parameters = [], requestBody, responses = {}, "x-scope": scope } = item[method];
          return {
            method: method.toUpperCase(),
            path,
            summary,
            scope,
            parameters: [...(item.parameters ?? []), ...parameters].map((each) => this.#resolve(each)),
            body: requestBody && this.#resolve(requestBody),
            responses: Object.entries(responses)
              .filter(([status]) => status !== "default")
              .map(([status, response]) => /** @type {const} */ ([status, this.#resolve(response)])),
          };
        }),
    );
  }

  /** @param {Part[]} all */
  parameters(all) {
    const row = (/** @type {Part} */ { name = "", schema, description, required, in: place }) =>
      this.#field(name, { ...schema, description }, [place, required && "required"].filter(Boolean).join(", "));
    return h("div.fields", {}, all.map(row));
  }

  /** @param {Part} part a request body or a response */
  content({ content = {} }) {
    return Object.entries(content).map(
      ([type, { schema }]) => (schema && this.#members(this.#resolve(schema))) || h("code", {}, schema?.$ref ?? type),
    );
  }

  /**
   * @param {Part} schema
   * @returns {Child}
   */
  #members({ properties, required, oneOf, items }) {
    if (items) {
      return this.#members(this.#resolve(items));
    }
    const fields = [
      ...Object.entries(properties ?? {}).map(([name, part]) =>
        this.#field(name, part, Array.isArray(required) && required.includes(name) ? "required" : ""),
      ),
      ...(oneOf ?? []).map((part) =>
        this.#field(part.properties?.type ? this.#typeOf(part.properties.type) : "or", part, ""),
      ),
    ];
    return fields.length > 0 && h("div.fields", {}, fields);
  }

  /**
   * @param {string} name
   * @param {Part} part
   * @param {string} note
   * @returns {Child}
   */
  #field(name, part, note) {
    const schema = this.#resolve(part);
    const inner = schema.items ? this.#resolve(schema.items) : schema;
    const line = [
      h("code", {}, name),
      h("small", {}, this.#typeOf(part), note && `, ${note}`),
      schema.description && markdown(schema.description),
    ];
    return inner.properties || inner.oneOf ? fold(line, () => this.#members(inner)) : h("div.leaf", {}, line);
  }

  /**
   * @param {Part} part
   * @returns {string}
   */
  #typeOf(part) {
    const schema = this.#resolve(part);
    const values = schema.enum ?? (schema.const === undefined ? [schema.type ?? "any"].flat() : [schema.const]);
    return schema.items ? `array of ${this.#typeOf(schema.items)}` : values.map(String).join(" | ");
  }

  /**
   * @param {Part} part
   * @returns {Part}
   */
  #resolve({ $ref, ...own }) {
    if (!$ref?.startsWith("#/")) {
      return own;
    }
    const target = $ref
      .split("/")
      .slice(1)
      .reduce((parent, name) => parent[name], this.#document);
    return { ...this.#resolve(target), ...own };
  }
}
