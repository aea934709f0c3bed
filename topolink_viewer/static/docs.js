// The OpenAPI document as a page.

import { element } from "./dom.js";
import { request } from "./http.js";

const { paths, components } = await (await request("/openapi.json")).json();

function kind(schema) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return schema.anyOf.filter(({ type }) => type !== "null").map(kind).join(" or ");
  if (schema.items) return `list of ${kind(schema.items)}`;
  return schema.const ?? schema.enum?.join(", ") ?? schema.type ?? "";
}

function row(name, description = "", schema = {}) {
  const details = kind(schema) + ((schema.default ?? schema.const) === schema.const ? "" : `; default ${schema.default}`);
  return [
    element("dt", {}, element("code", {}, name)),
    element("dd", {}, description, element("span", { className: "hint" }, details)),
  ];
}

function card(title, text, rows) {
  const parts = [element("h2", {}, ...title), element("p", {}, text ?? ""), element("dl", {}, ...rows.flat())];
  document.querySelector("main").append(element("section", { className: "card" }, ...parts));
}

for (const example of document.querySelectorAll(".example")) {
  example.textContent = example.textContent.replace("ORIGIN", location.origin);
}

const listed = new Map(); // each set of parameters, and the first path that takes it
for (const [path, methods] of Object.entries(paths)) {
  for (const [method, { summary, requestBody, parameters = [], responses }] of Object.entries(methods)) {
    const first = parameters.length > 1 && listed.get(JSON.stringify(parameters));
    if (!first) listed.set(JSON.stringify(parameters), path);
    card([element("span", { className: "pill good" }, method.toUpperCase()), element("code", {}, path)], summary, [
      requestBody ? row("body", requestBody.description) : [],
      ...(first ? [row("options", `As for ${first}.`)] : parameters.map((each) => row(each.name, each.description, each.schema))),
      ...Object.entries(responses).map(([status, { description }]) => row(status, description)),
      ...Object.entries(responses[200].headers ?? {}).map(([name, { description }]) => row(name, `A header of 200. ${description}`)),
    ]);
  }
}
for (const [name, { description, properties = {} }] of Object.entries(components.schemas)) {
  card([name], description, Object.entries(properties).map(([field, schema]) => row(field, schema.description, schema)));
}
