// Calling the viewer's API. Every failure becomes an Error whose message is a sentence.

import { sentence } from "./dom.js";

/** `status` is the viewer's, if it gave one. */
export const failure = (detail, status) => Object.assign(new Error(`${sentence(detail)}.`), { detail, status });

export async function request(url, options = {}) {
  // Behind a proxy, this header shows the viewer that the request is from its own page.
  const response = await fetch(url, { ...options, headers: { "X-Requested-With": "topolink" } }).catch(lost);
  if (response.ok || response.headers.has("Topolink-Blank")) return response;
  const problem = await response.json().catch(() => ({}));
  throw failure(problem.detail ?? `the viewer answered with status ${response.status}`, response.status);
}

export const post = (path, query, body, signal) =>
  request(`${path}?${new URLSearchParams(query)}`, { method: "POST", body, signal });

/** The objects of a response that holds one JSON object a line, as they arrive. */
export async function* objects(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let line = "";
  for (let piece; !(piece = await reader.read().catch(lost)).done; ) {
    const parts = piece.value.split("\n");
    for (const part of parts.slice(0, -1)) {
      yield JSON.parse(line + part);
      line = "";
    }
    line += parts.at(-1);
  }
}

export function imageFile(base64, format = "png") {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Blob([bytes], { type: `image/${format}` });
}

function lost(error) {
  throw error.name === "AbortError" ? error : failure("the viewer cannot be reached: check that it is running");
}
