// A page's status. While it is busy it also counts the seconds, which screen readers are spared.

import { $ } from "./dom.js";

const QUIET_S = 2;

let ticking = null;

export function status(text, tone = "") {
  const pill = Object.assign($("status"), { textContent: text, className: `pill ${tone}` });
  if (tone === "busy") return void (ticking ??= countSeconds(pill));
  clearInterval(ticking);
  ticking = null;
  delete pill.dataset.elapsed;
}

function countSeconds(pill) {
  const started = performance.now();
  return setInterval(() => {
    const seconds = Math.floor((performance.now() - started) / 1000);
    if (seconds >= QUIET_S) pill.dataset.elapsed = ` ${seconds} s`;
  }, 250);
}
