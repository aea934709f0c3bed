// The before/after slider, with zoom, pan and pointing by mouse, touch and keyboard.

import { $, setImage } from "./dom.js";

const MOST_ZOOM = 64;
const PAN_STEP = 60; // CSS pixels
const TAP_REACH = 8; // CSS pixels; a pointer that moves further is dragging
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const stage = $("stage");
const pointers = new Map();
let view = { zoom: 1, x: 0, y: 0 }; // x and y move the picture's centre from the stage's, in CSS pixels
let shownWidth = 0; // of the picture on the stage, in CSS pixels
let scale = 1; // CSS pixels to a pixel of the picture
let splitting = false;
let pressed = null; // where a tap began
let listener = null;

/** `hover` and `tap` get a point of the picture, in its pixels; `hover` gets null at the end. `step` gets a direction. */
export function connect(handlers) {
  listener = handlers;
}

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

/** Outline some boxes of the picture, each [x, y, width, height], with the path of this id. */
export function mark(id, boxes) {
  $(id).setAttribute("d", boxes.map(([x, y, width, height]) => `M${x} ${y}h${width}v${height}h${-width}z`).join(""));
}

/** Pan as little as brings a box of the picture into view. */
export function reveal([x, y, width, height]) {
  const [left, top] = pixelAt([0, 0]);
  const beyond = (offset, side, room) => Math.sign(offset) * Math.max(scale * (Math.abs(offset) + side / 2) - room / 2, 0);
  pan(-beyond(x + width / 2 - left, width, stage.clientWidth), -beyond(y + height / 2 - top, height, stage.clientHeight));
}

export function fit() {
  look({ zoom: 1, x: 0, y: 0 });
}

function look({ zoom, x, y }) {
  const { naturalWidth, naturalHeight } = $("original");
  const [width, height] = [naturalWidth || 1, naturalHeight || 1];
  scale = zoom * Math.min(stage.clientWidth / width, stage.clientHeight / height);
  const within = (shift, overhang) => Math.sign(shift) * Math.min(Math.abs(shift), Math.max(overhang / 2, 0));
  view = { zoom, x: within(x, scale * width - stage.clientWidth), y: within(y, scale * height - stage.clientHeight) };
  stage.style.setProperty("--view", `translate(${view.x}px, ${view.y}px) scale(${zoom})`);
  stage.style.setProperty("--scale", scale);
  $("marks").setAttribute("viewBox", `0 0 ${width} ${height}`);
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

/** The point of the picture at a place on the stage. */
function pixelAt([x, y]) {
  const { naturalWidth, naturalHeight } = $("original");
  return [naturalWidth / 2 + (x - view.x) / scale, naturalHeight / 2 + (y - view.y) / scale];
}

stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, place(event));
  pressed = pointers.size === 1 ? place(event) : null;
  splitting = view.zoom === 1 || Boolean(event.target.closest(".divider"));
  if (event.pointerType === "mouse") stage.onpointermove(event);
};
stage.onpointermove = (event) => {
  if (!pointers.has(event.pointerId)) return listener.hover(pixelAt(place(event)));
  const [before, now] = [pointers.get(event.pointerId), place(event)];
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, now);
  if (pressed && Math.hypot(now[0] - pressed[0], now[1] - pressed[1]) > TAP_REACH) pressed = null;
  const apart = ([x, y]) => Math.hypot(x - other[0], y - other[1]) || 1;
  if (other) zoomBy(apart(now) / apart(before), other);
  else if (splitting) split(50 + (100 * now[0]) / shownWidth);
  else pan(now[0] - before[0], now[1] - before[1]);
};
stage.onpointerup = stage.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  if (pressed && event.type === "pointerup") listener.tap(pixelAt(pressed));
  [splitting, pressed] = [false, null];
};
stage.onpointerleave = () => listener.hover(null);
stage.ondblclick = (event) => (view.zoom > 1 ? fit() : zoomBy(4, place(event)));
stage.onwheel = (event) => {
  if (!event.ctrlKey && view.zoom === 1) return; // the page scrolls; a pinch on a trackpad sets ctrlKey
  event.preventDefault();
  zoomBy(2 ** -Math.min(Math.max(event.deltaY / 100, -0.5), 0.5), place(event));
};
stage.onkeydown = (event) => {
  const step = event.target === stage && ARROWS[event.key];
  const factor = { "+": 2, "=": 2, "-": 0.5, 0: 0 }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (step && event.shiftKey) listener.step(step);
  else if (step && view.zoom > 1) pan(-PAN_STEP * step[0], -PAN_STEP * step[1]);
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
