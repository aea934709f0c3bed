// The page "On the air": turns a picture into sound, and sound into pictures.

import { $, download, element, report, setImage, tell } from "./dom.js";
import { imageFile, post, request } from "./http.js";
import { microphone, recording } from "./sounds.js";
import { Upload } from "./uploads.js";
import { status } from "./status.js";

const OWN = "own"; // in place of a sample's name, for the user's picture
const MOST_LOGGED = 20;
const BUSY = 429;

const form = $("settings");
let upload = null; // the user's picture
let source = null; // the sound that is being heard
let live = null; // the same, if it is the microphone
let shown = null; // the picture on the screen, as a file

const fields = (of) => Object.fromEntries(new FormData(of).entries().filter(([, value]) => value));

/** Run an action while its control is disabled, and show its failure. */
function on(id, event, action) {
  $(id).addEventListener(event, async () => {
    report($("error"));
    $(id).disabled = true;
    await action().catch((error) => report($("error"), error));
    $(id).disabled = false;
  });
}

async function sound(path = {}) {
  const { sample, ...options } = fields(form);
  const picture = sample === OWN ? await upload.read() : await (await request(`/api/samples/${sample}`)).blob();
  const response = await post("/api/air/sound", { ...options, ...path }, picture);
  tell($("notes"), [response.headers.get("Topolink-Notes")].filter(Boolean));
  return response.blob();
}

function show({ report: figures, png }) {
  const decibels = (value) => (value === null ? "–" : `${value.toFixed(1)} dB`);
  $("callsign").textContent = figures.callsign || "–";
  $("snr").textContent = decibels(figures.snr_db);
  $("offset").textContent = `${Math.round(figures.offset_hz)} Hz`;
  $("heard").textContent = `${Math.round(100 * figures.heard)}%`;
  $("psnr").textContent = decibels(figures.estimated_psnr_db);
  setImage($("picture"), (shown = png && imageFile(png)));
  $("save-picture").disabled = !shown;
}

function log(heard) {
  const image = element("img", { alt: `Picture at ${new Date().toLocaleTimeString()} ${heard.report.callsign}` });
  setImage(image, imageFile(heard.png));
  $("log").prepend(element("button", { type: "button", title: image.alt, onclick: () => show(heard) }, image));
  const oldest = $("log").children[MOST_LOGGED];
  if (oldest) setImage(oldest.firstChild, oldest.remove());
  $("log").hidden = false;
}

async function scroll(png) {
  const rows = await createImageBitmap(imageFile(png));
  const context = $("waterfall").getContext("2d");
  context.drawImage($("waterfall"), 0, rows.height);
  context.drawImage(rows, 0, 0);
}

const as16Bits = (piece) => Int16Array.from(piece, (value) => Math.round(32767 * Math.max(-1, Math.min(1, value))));

/** The viewer keeps nothing, so each request holds all the samples that may still matter. */
async function hear(from) {
  let [kept, drawn, outcome] = [new Blob(), 0, ["Nothing heard", "warn"]];
  for (let last = false, piece; !last; ) {
    ({ last, ...piece } = await from.next());
    kept = new Blob([await kept.arrayBuffer(), ...piece.pieces.map(as16Bits)]);
    if (!kept.size) continue;
    const response = await post("/api/air/pictures", { sample_rate: from.rate, last, drawn }, kept).catch((error) => {
      if (error.status !== BUSY || from !== live || last) throw error;
    });
    const hearing = await response?.json();
    if (from !== source) return;
    if (!hearing) continue;
    kept = kept.slice(2 * hearing.settled);
    drawn = kept.size / 2;
    if (hearing.waterfall) await scroll(hearing.waterfall);
    for (const heard of hearing.ended) {
      show(heard);
      tell($("notes"), [heard.report.problem].filter(Boolean));
      if (heard.png) log(heard);
      outcome = heard.png ? ["Received", "good"] : ["Lost", "bad"];
    }
    if (hearing.under_way) show(hearing.under_way);
    status(...(hearing.under_way ? ["Locked", "good"] : ["Searching", "busy"]));
  }
  status(...outcome);
}

/** Hear a source in place of the one before. */
async function tune(to, isLive = false) {
  source?.stop();
  [source, live] = [to, isLive ? to : null];
  $("listen").textContent = isLive ? "Stop listening" : "Listen with the microphone";
  status("Searching", "busy");
  await hear(to).catch((error) => {
    status("Failed", "bad");
    report($("error"), error);
  });
  to.stop();
  if (to !== source) return;
  source = live = null;
  $("listen").textContent = "Listen with the microphone";
}

function choose(file) {
  upload = new Upload(file, Number($("file").dataset.maxBytes));
  form.elements.sample.value = OWN;
  $("file-name").textContent = file.name;
}

/** The file that was picked. The input forgets it, so that it can be picked again. */
function taken(input) {
  const [file] = input.files;
  input.value = "";
  return file;
}

on("play", "click", async () => {
  const wav = await sound();
  URL.revokeObjectURL($("player").src);
  Object.assign($("player"), { src: URL.createObjectURL(wav), hidden: false });
  await $("player").play();
});
on("save-sound", "click", async () => download("picture.wav", await sound()));
on("emulate", "click", async () => void tune(await recording(await sound(fields($("hf"))))));
on("listen", "click", async () => void (live ? live.stop() : tune(await microphone(), true)));
on("recording", "change", async () => void tune(await recording(taken($("recording")))));
on("file", "change", async () => choose(taken($("file"))));
$("save-picture").addEventListener("click", () => download("received.png", shown));

for (const each of document.forms) each.addEventListener("submit", (event) => event.preventDefault());
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  if (!file) return;
  report($("error"));
  if (file.type.startsWith("image/") || /\.hei[cf]$/i.test(file.name)) choose(file);
  else recording(file).then(tune, (error) => report($("error"), error));
});
form.elements.sample[0].checked = true;
