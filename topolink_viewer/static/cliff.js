// The default codec against the digital baseline, as the real SNR moves away from the one planned for.

import { $, report, setImage } from "./dom.js";
import { post } from "./http.js";
import { Plot, draw, span } from "./plot.js";
import { decibels } from "./rounds.js";

const SIDE = 360; // the sweep is fourteen transfers, so it sends a small copy
const OFFSETS_DB = [-9, -6, -3, 0, 3, 6, 9];
const FIRST = 1;
const SERIES = { default: "true", digital: "analog" };
const MARGIN_DB = 1; // the same with and without feedback, so that the switch changes nothing else
const SEED = Math.floor(Math.random() * 2 ** 32); // and so is the noise
const FEEDBACK = { nak: { rounds: 2 }, none: { rounds: 1 }, guarded: { rounds: 1, ownMargins: true } };
const HEADERS = ["Psnr-Db", "Blank", "Preview"];
let sweep = null;

export function clear() {
  sweep?.abort.abort();
  $("cliff-body").hidden = true;
  report($("cliff-error"), null);
}

/** `source` gives the original as an <img>, and the settings. The button starts a sweep, or stops one. */
export function connect(form, source) {
  $("compare").onclick = () => (sweep?.running ? sweep.abort.abort() : run(form, source));
  $("cliff-rounds").onchange = () => $("cliff-body").hidden || run(form, source);
  $("cliff-snr").oninput = show;
}

async function run(form, source) {
  clear();
  const mine = (sweep = { abort: new AbortController(), running: true, results: { default: [], digital: [] } });
  $("compare").textContent = "Stop";
  try {
    const [image, settings] = await source();
    const planned = Number(settings.expected_snr_db ?? settings.snr_db);
    const { rounds, ownMargins } = FEEDBACK[$("cliff-rounds").value];
    const shared = {
      channel: settings.channel,
      ratio: settings.ratio ?? "1/16",
      seed: settings.seed ?? SEED,
      expected_snr_db: planned,
      rounds,
      ...(!ownMargins && { margin_db: settings.margin_db ?? MARGIN_DB }),
      ...(settings.slot && { slot: settings.slot }),
      ...(settings.perfect_csi && { perfect_csi: true }),
    };
    const copy = shrink(image);
    const body = await copy.convertToBlob();
    Object.assign(mine, { planned, snrs: OFFSETS_DB.map((offset) => +(planned + offset).toFixed(2)) });
    Object.assign($("cliff-snr"), { max: OFFSETS_DB.length - 1, value: FIRST });
    $("cliff-note").textContent =
      `A ${copy.width}×${copy.height} copy at ratio ${shared.ratio} over the channel ${shared.channel}, planned for ` +
      `${planned} dB with ${ownMargins ? "each codec's own margin" : `a margin of ${shared.margin_db} dB`}, seed ${shared.seed}. ` +
      "Bits arrive whole or not at all; analog symbols get a little worse or better with the channel." +
      (rounds === 1 ? " A ring marks a coarse preview, which needs no bits." : "");
    $("cliff-body").hidden = false;
    show();
    $("cliff").scrollIntoView({ block: "nearest", behavior: "smooth" });
    for (const place of new Set([FIRST, ...OFFSETS_DB.keys()])) {
      for (const codec in SERIES) {
        const response = await post("/api/picture", { ...shared, codec, snr_db: mine.snrs[place] }, body, mine.abort.signal);
        const [psnr, blank, preview] = HEADERS.map((name) => JSON.parse(response.headers.get(`Topolink-${name}`)));
        mine.results[codec][place] = { psnr, blank, preview, picture: blank ? null : await response.blob() };
        show();
      }
    }
  } catch (error) {
    if (!mine.abort.signal.aborted) report($("cliff-error"), form.explain(error));
  }
  mine.running = false;
  if (sweep !== mine) return;
  $("compare").textContent = "Compare";
  show();
}

function shrink(image) {
  const scale = Math.min(SIDE / Math.max(image.naturalWidth, image.naturalHeight), 1);
  const [width, height] = [image.naturalWidth, image.naturalHeight].map((side) => Math.ceil(side * scale));
  const canvas = new OffscreenCanvas(width, height);
  Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(image, 0, 0, width, height);
  return canvas;
}

const caption = ({ psnr, blank, preview }) => (blank ? "bits lost" : `${decibels(psnr)}${preview ? ", preview only" : ""}`);

function show() {
  const { snrs, planned, results, running } = sweep;
  if (!snrs) return;
  const place = $("cliff-snr").valueAsNumber;
  $("cliff-reading").textContent = $("cliff-snr").ariaValueText = `${snrs[place]} dB`;
  for (const figure of $("cliff-body").querySelectorAll("[data-codec]")) {
    const result = results[figure.dataset.codec][place];
    setImage(figure.querySelector("img"), result?.picture);
    const awaited = running ? "…" : "not sent";
    figure.querySelector("output").textContent = result ? caption(result) : awaited;
  }
  draw($("cliff-plot"), () => {
    const curves = Object.keys(SERIES).map((codec) => results[codec].flatMap(({ psnr }, i) => [[snrs[i], psnr]]));
    const y = span([20, 30, ...curves.flat().map(([, psnr]) => psnr)]);
    const plot = new Plot($("cliff-plot"), { x: span(snrs), y, xLabel: String, yLabel: String });
    plot.text([span(snrs)[0], y[1]], "PSNR in dB", "start", 3, 4);
    plot.line([[planned, y[0]], [planned, y[1]]], "guide", 1);
    plot.text([planned, y[0]], "planned", "start", 4, -4);
    Object.values(SERIES).forEach((series, i) => {
      plot.line(curves[i], series);
      plot.dots(curves[i], series, 5);
      plot.dots(curves[i].filter(([snr]) => snr === snrs[place]), series, 11);
    });
    plot.rings(results.default.flatMap(({ psnr, preview }, i) => (preview ? [[snrs[i], psnr]] : [])), 8);
  });
}
