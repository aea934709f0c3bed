// Small helpers for every page. Strings always become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const count = (number) => number.toLocaleString("en-US");

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);

/** Show an error's message in an alert box, or hide the box if there is none. */
export function report(box, error) {
  box.hidden = !error;
  box.textContent = error?.message ?? "";
  if (error) box.scrollIntoView({ block: "nearest" });
}

/** Show some sentences in a box, or hide the box if there are none. */
export function tell(box, sentences) {
  Object.assign(box, { hidden: !sentences.length, textContent: sentences.map((text) => `${sentence(text)}.`).join(" ") });
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Show a blob, or nothing, in an <img>, and free what it showed before. */
export function setImage(image, blob) {
  URL.revokeObjectURL(image.src);
  if (blob) image.src = URL.createObjectURL(blob);
  else image.removeAttribute("src");
}
