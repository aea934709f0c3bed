// The before/after slider, with zoom and pan by mouse, touch and keyboard.

import { $, setImage } from "./dom.js";

const MOST_ZOOM = 64;
const stage = $("stage");
const pointers = new Map();
let view = { zoom: 1, x: 0, y: 0 }; // x and y move the picture's centre from the stage's, in CSS pixels
let shownWidth = 0; // of the picture on the stage, in CSS pixels
let splitting = false;

export function showOriginal(blob) {
  setImage($("original"), blob);
}

export function showReceived(blob, tag = "") {
  setImage($("received"), blob);
  $("after-tag").textContent = tag;
}

/** Lay a picture that is on its way over the stage, if the browser can show it; or take it off. */
export function preview(blob) {
  setImage($("preview"), blob);
}

export function note(text) {
  $("stage-note").hidden = !text;
  $("stage-note").textContent = text ?? "";
}

export function fit() {
  look({ zoom: 1, x: 0, y: 0 });
}

function look({ zoom, x, y }) {
  const { naturalWidth, naturalHeight } = $("original");
  const [width, height] = [naturalWidth || 1, naturalHeight || 1];
  const scale = zoom * Math.min(stage.clientWidth / width, stage.clientHeight / height);
  const within = (shift, overhang) => Math.sign(shift) * Math.min(Math.abs(shift), Math.max(overhang / 2, 0));
  view = { zoom, x: within(x, scale * width - stage.clientWidth), y: within(y, scale * height - stage.clientHeight) };
  stage.style.setProperty("--view", `translate(${view.x}px, ${view.y}px) scale(${zoom})`);
  shownWidth = Math.min(scale * width, stage.clientWidth);
  stage.style.setProperty("--shown", `${shownWidth}px`);
  stage.classList.toggle("zoomed", zoom > 1);
  stage.classList.toggle("magnified", scale >= 2);
  $("zoom-fit").textContent = `${+zoom.toFixed(zoom < 10 ? 1 : 0)}×`;
}

/** Zoom about a point, given from the stage's centre. */
function zoomBy(factor, [x, y] = [0, 0]) {
  const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
  look({ zoom, x: x + ((view.x - x) * zoom) / view.zoom, y: y + ((view.y - y) * zoom) / view.zoom });
}

function pan(dx, dy) {
  look({ ...view, x: view.x + dx, y: view.y + dy });
}

/** Put the divider so far across the part of the picture that is shown. */
function split(percent) {
  $("split").value = percent;
  stage.style.setProperty("--across", Math.min(Math.max(percent, 0), 100) / 100);
}

function place({ clientX, clientY }) {
  const box = stage.getBoundingClientRect();
  return [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
}

stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place(event));
  splitting = view.zoom === 1 || Boolean(event.target.closest(".divider"));
  if (event.pointerType === "mouse") stage.onpointermove(event);
};
stage.onpointermove = (event) => {
  if (!pointers.has(event.pointerId)) return;
  const [before, now] = [pointers.get(event.pointerId), place(event)];
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, now);
  const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  if (other) zoomBy(apart(now) / apart(before), other);
  else if (splitting) split(50 + (100 * now[0]) / shownWidth);
  else pan(now[0] - before[0], now[1] - before[1]);
};
stage.onpointerup = stage.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  splitting = false;
};
stage.ondblclick = (event) => (view.zoom > 1 ? fit() : zoomBy(4, place(event)));
stage.onwheel = (event) => {
  if (!event.ctrlKey && view.zoom === 1) return; // the page scrolls; a pinch on a trackpad sets ctrlKey
  event.preventDefault();
  zoomBy(2 ** -Math.min(Math.max(event.deltaY / 100, -0.5), 0.5), place(event));
};
stage.onkeydown = (event) => {
  const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
  const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (step && event.target === stage && view.zoom > 1) pan(...step);
  else if (factor !== undefined) zoomBy(factor);
  else return;
  event.preventDefault();
};
$("split").oninput = ({ target }) => split(target.valueAsNumber);
$("zoom-in").onclick = () => zoomBy(2);
$("zoom-out").onclick = () => zoomBy(0.5);
$("zoom-fit").onclick = fit;
$("preview").onerror = () => preview(null);
$("original").onload = window.onresize = () => look(view);
