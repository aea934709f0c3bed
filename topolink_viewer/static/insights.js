// Four looks inside a round: error, symbols spent, constellation and fading.

import { $ } from "./dom.js";
import { Plot, draw, span } from "./plot.js";

const RAMP = [[5, 4, 15], [66, 20, 110], [176, 50, 96], [246, 128, 40], [252, 244, 170]];
const TOP_ERROR = 24; // of 255; one scale for all rounds and transfers, so that they can be compared
const VIEWS = ["errors", "spent", "constellation", "gains"];
let shown = null;

$("insights").style.setProperty("--ramp", `linear-gradient(90deg, ${RAMP.map((colour) => `rgb(${colour})`)})`);
$("errors-top").textContent = `${TOP_ERROR}+ levels`;

export function clear() {
  shown = null;
  $("spent-top").textContent = "most";
  for (const id of VIEWS) excuse(id, "Appears with the first round");
}

export async function show(transfer, index) {
  const round = (shown = transfer.rounds[index]);
  for (const id of VIEWS) excuse(id, null);
  showSpent(round.spent);
  showConstellation(transfer.rounds.slice(0, index + 1));
  draw($("gains"), () => plotGains(transfer.rounds.slice(0, index + 1)));
  const errors = await createImageBitmap(round.errors);
  if (round === shown) showErrors(errors);
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)];

/** Put a note in place of a view, or bring the view back. */
function excuse(id, note) {
  $(id).toggleAttribute("hidden", Boolean(note));
  if (note) $(id).parentElement.dataset.note = note;
  else delete $(id).parentElement.dataset.note;
}

function showErrors(bitmap) {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  paint($("errors"), width, height, (i) => data[4 * i] / TOP_ERROR);
}

function showSpent(rows) {
  const values = rows.flat();
  const top = quantile(values.filter(Boolean), 0.98);
  if (!top) return excuse("spent", "No analog symbols so far");
  $("spent-top").textContent = `${Math.ceil(top)}+ a patch`;
  paint($("spent"), rows[0].length, rows.length, (i) => values[i] / top);
}

/** Colour each pixel by its level, from 0 to 1. */
function paint(canvas, width, height, level) {
  const image = new ImageData(width, height);
  for (let i = 0; i < width * height; i++) {
    const along = Math.min(level(i), 0.999) * (RAMP.length - 1);
    const [from, to] = [RAMP[Math.floor(along)], RAMP[Math.floor(along) + 1]];
    for (let c = 0; c < 3; c++) image.data[4 * i + c] = from[c] + (to[c] - from[c]) * (along % 1);
    image.data[4 * i + 3] = 255;
  }
  Object.assign(canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
}

/** Bits and analog symbols side by side, each from the latest round that had any. */
function showConstellation(rounds) {
  const clouds = ["digital", "analog"]
    .map((kind) => [kind, rounds.findLast((round) => round[`${kind}_symbols`].length)?.[`${kind}_symbols`]])
    .filter(([, values]) => values);
  if (!clouds.length) return excuse("constellation", "Only pilots so far");
  draw($("constellation"), (width, height) => {
    const side = Math.min(width / clouds.length, height) - 6;
    clouds.forEach(([kind, values], place) => {
      const reach = 1.15 * quantile(values.map(Math.abs), 0.985) || 1;
      const [top, left] = [(height - side) / 2, (width * (place + 0.5)) / clouds.length - side / 2];
      const range = [-reach, reach];
      const plot = new Plot($("constellation"), { x: range, y: range, margin: [top, width - left - side, top, left] });
      plot.line([[-reach, 0], [reach, 0]], "grid", 1);
      plot.line([[0, -reach], [0, reach]], "grid", 1);
      const points = Array.from({ length: values.length / 2 }, (_, i) => values.slice(2 * i, 2 * i + 2));
      plot.dots(points.filter((point) => point.every((value) => Math.abs(value) <= reach)), kind, 1.5);
    });
  });
}

/** Each round's gains, laid along the channel uses that it took. */
function plotGains(rounds) {
  let end = 0;
  const steps = rounds.map(({ gains, record }) =>
    gains.flatMap((gain) => {
      const level = 20 * Math.log10(Math.max(gain, 0.01));
      return [[end, level], [(end += record.channel_uses / gains.length), level]];
    }),
  );
  const y = span([-10, 5, ...steps.flat().map(([, level]) => level)]);
  const plot = new Plot($("gains"), { x: [0, end], y, yLabel: String, margin: [6, 8, 18, 28] });
  plot.text([end, y[0]], "gain in dB, over time", "end", 0, 12);
  plot.line(steps.flat(), "faint", 1.3);
  plot.line(steps.at(-1), "pilots", 1.8);
}
