// The page for images: choose a picture, send it, and look at each round.

import * as cliff from "./cliff.js";
import { $, download, report, sentence } from "./dom.js";
import { Settings } from "./form.js";
import { failure, imageFile, objects, post, request } from "./http.js";
import * as insights from "./insights.js";
import * as rounds from "./rounds.js";
import * as stage from "./stage.js";

const REPLAY_MS = 1200;
const form = $("settings");
const settings = new Settings(form);
const pickPrompt = [...$("file-name").childNodes];
let file = null; // the user's own picture, if no sample is chosen
let transfer = null; // the latest: its `started` event, with its rounds and report as they arrive
let replaying = null;

/** The API's options: all that the form holds, less what only the page needs. */
function options() {
  const { goal, sample, ...rest } = settings.read();
  return rest;
}

async function picture() {
  return file ?? (await request(`/api/samples/${form.elements.sample.value}`)).blob();
}

function restore(search) {
  const given = Object.fromEntries(new URLSearchParams(search));
  const sample = file ? "" : (given.sample ?? form.elements.sample.value);
  settings.write({ ...given, sample, goal: "ratio" in given ? "ratio" : "target_psnr" });
  if (!file && !form.elements.sample.value) form.querySelector("[name=sample]").checked = true;
}

function link() {
  const { goal, ...all } = settings.read();
  const query = new URLSearchParams({ ...settings.changed(all), ...(all.ratio && { ratio: all.ratio }) });
  return new URL(`/?${query}`.replaceAll("%2F", "/"), location).href;
}

function setStatus(text, tone = "") {
  Object.assign($("status"), { textContent: text, className: `pill ${tone}` });
  if (tone !== "busy" && document.activeElement === $("cancel")) $("send").focus();
  $("cancel").disabled = tone !== "busy";
  for (const id of ["replay", "save-report", "share"]) $(id).disabled = !transfer?.report;
  $("save-picture").disabled = !transfer?.delivered;
}

function reset() {
  transfer?.abort.abort();
  transfer = null;
  clearInterval(replaying);
  report($("error"), null);
  $("notes").hidden = true;
  stage.showReceived(null);
  stage.note(null);
  rounds.clear();
  insights.clear();
}

async function send() {
  reset();
  const mine = (transfer = { abort: new AbortController(), rounds: [], name: file?.name ?? form.elements.sample.value });
  setStatus("Sending", "busy");
  $("stage").scrollIntoView({ block: "nearest" });
  try {
    const query = options();
    history.replaceState(null, "", (mine.link = link()));
    const body = await picture();
    const limit = $("file").dataset.maxBytes;
    if (body.size > limit) throw failure(`the file is above the limit of ${limit / 1e6} MB`);
    for await (const event of objects(await post("/api/rounds", query, body, mine.abort.signal))) {
      mine.abort.signal.throwIfAborted();
      handlers[event.event](event);
    }
    if (!mine.report) throw failure("the connection closed before the transfer ended");
  } catch (error) {
    if (transfer !== mine) return;
    if (mine.abort.signal.aborted) return setStatus("Cancelled");
    setStatus("Failed", "bad");
    report($("error"), error);
  }
}

const handlers = {
  started({ original, ...rest }) {
    Object.assign(transfer, rest);
    stage.showOriginal(imageFile(original));
    Object.assign($("notes"), { hidden: !rest.notes.length, textContent: rest.notes.map((note) => `${sentence(note)}.`).join(" ") });
  },
  round(event) {
    const index = transfer.rounds.push({ ...event, picture: imageFile(event.picture), errors: imageFile(event.errors) }) - 1;
    rounds.add(event, () => {
      clearInterval(replaying);
      show(index);
    });
    show(index);
  },
  finished(event) {
    const { acked, lost, seconds } = (transfer.report = event.report);
    if (lost) {
      setStatus("Lost", "bad");
      return stage.note("The picture was lost: its header never arrived");
    }
    transfer.delivered = event.file ? imageFile(event.file, event.format) : transfer.rounds.at(-1).picture;
    setStatus(`${acked ? "Delivered" : "No ACK"} in ${seconds.toFixed(1)} s`, acked ? "good" : "warn");
    if (!acked) stage.note(`The transfer ended without an ACK: ${event.report.rounds.at(-1).reason}`);
  },
  failed({ detail }) {
    throw failure(detail);
  },
};

function show(index) {
  const round = transfer.rounds[index];
  stage.showReceived(round.picture, `Round ${index + 1}${round.blank ? "" : ` · ${rounds.decibels(round.psnr_db)}`}`);
  stage.note(round.blank ? "No picture yet: the bits have not arrived" : null);
  rounds.show(transfer, index);
  insights.show(transfer, index);
}

/** Send another picture: the user's own, or else the sample that the form holds. */
function choose(own) {
  file = own;
  if (own) for (const radio of form.querySelectorAll("[name=sample]")) radio.checked = false;
  $("file-name").replaceChildren(...(own ? [own.name] : pickPrompt));
  $("file").parentElement.classList.toggle("chosen", Boolean(own));
  $("file").value = ""; // so that the same file can be picked again
  stage.showOriginal(null);
  stage.fit();
  cliff.clear();
  return send();
}

form.onsubmit = (event) => {
  event.preventDefault();
  send();
};
form.onchange = ({ target }) => {
  if (target.name === "sample") choose(null);
  else if (target.files?.length) choose(target.files[0]);
};
for (const idea of form.querySelectorAll(".ideas a")) {
  idea.onclick = (event) => {
    event.preventDefault();
    restore(idea.search);
    send();
  };
}

document.onpaste = ({ clipboardData }) => void (clipboardData.files.length && choose(clipboardData.files[0]));
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  if (event.dataTransfer.files.length) choose(event.dataTransfer.files[0]);
};
document.onkeydown = ({ key }) => void (key === "Escape" && $("cancel").click());

const stem = () => transfer.name.replace(/\.[^.]*$/, "");
$("cancel").onclick = () => transfer.abort.abort();
$("save-picture").onclick = () => download(`${stem()}-received.${transfer.delivered.type.split("/")[1]}`, transfer.delivered);
$("save-report").onclick = () => {
  const text = JSON.stringify({ ...transfer.report, seed: 0, settings: { ...transfer.report.settings, seed: 0 } }, null, 2);
  const exact = text.replaceAll('"seed": 0', `"seed": ${transfer.seed}`); // a 64-bit seed does not survive as a Number
  download(`${stem()}-report.json`, new Blob([exact], { type: "application/json" }));
};
$("share").onclick = async () => {
  const url = new URL(transfer.link);
  url.searchParams.set("seed", transfer.seed);
  history.replaceState(null, "", url);
  const copied = await navigator.clipboard?.writeText(url).then(() => true, () => false);
  $("share").textContent = copied ? "Copied" : "See URL";
  setTimeout(() => ($("share").textContent = "Copy link"), 1500);
};
$("replay").onclick = () => {
  let index = 0;
  clearInterval(replaying);
  show(index);
  replaying = setInterval(() => (++index < transfer.rounds.length ? show(index) : clearInterval(replaying)), REPLAY_MS);
};

cliff.connect(async () => {
  await $("original").decode().catch(() => Promise.reject(failure("there is no picture to compare yet")));
  return [$("original"), options()];
});
restore(location.search);
reset();
stage.note("Press Send, or drop a picture of your own here");
picture().then((blob) => transfer || stage.showOriginal(blob), (error) => report($("error"), error));
