// The page for images: choose a picture, send it, and look at each round.

import * as cliff from "./cliff.js";
import { $, download, report, tell } from "./dom.js";
import { Settings } from "./form.js";
import { failure, imageFile, objects, post, request } from "./http.js";
import * as insights from "./insights.js";
import * as persistence from "./persistence.js";
import * as rounds from "./rounds.js";
import * as stage from "./stage.js";
import { Upload } from "./uploads.js";
import { status as showStatus } from "./status.js";

const REPLAY_MS = 1200;
const OWN = "own"; // the sample that stands for the user's picture
const NOT_IN_LINK = "a link does not carry a picture of your own: it must be picked again";
const PREVIEW = "Only a coarse preview arrived";
const form = $("settings");
const settings = new Settings(form);
const pickPrompt = [...$("file-name").childNodes];
let source = null; // the picture chosen: its `sample`, its `name`, and a way to `read` it
let underWay = null;
let transfer = null; // the one shown: its `started` event, with its rounds and report as they arrive
let replaying = null;

/** The API's options: all that the form holds, less what only the page needs. */
function options() {
  const { goal, sample, ...rest } = settings.read();
  return rest;
}

function sampleSource(sample) {
  const read = async () => {
    if (sample === OWN) throw failure(NOT_IN_LINK);
    return (await request(`/api/samples/${sample}`)).blob();
  };
  return { sample, name: sample, read };
}

const ownSource = (file) => Object.assign(new Upload(file, $("file").dataset.maxBytes), { sample: OWN });

/** Returns notes on what the form could not take. */
function restore(search) {
  const given = Object.fromEntries(new URLSearchParams(search));
  const sample = source?.sample ?? form.elements.sample[0].value;
  const notes = settings.write({ sample, ...given, goal: "ratio" in given ? "ratio" : "target_psnr" });
  form.elements.sample.value ||= sample;
  return notes;
}

function link() {
  const { goal, ...all } = settings.read();
  const query = new URLSearchParams({ ...settings.changed(all), ...(all.ratio && { ratio: all.ratio }) });
  return new URL(`/?${query}`.replaceAll("%2F", "/"), location).href;
}

function setStatus(text, tone = "") {
  showStatus(text, tone);
  if (tone !== "busy" && document.activeElement === $("cancel")) $("send").focus();
  $("cancel").disabled = tone !== "busy";
  for (const id of ["replay", "save-report", "share"]) $(id).disabled = !transfer?.report;
  $("save-picture").disabled = !savable();
}

/** The round that is shown, as a file. The last one of a deep picture has the picture's own values. */
function savable() {
  const round = transfer?.report && transfer.rounds[transfer.shown];
  if (!round || round.blank) return null;
  if (round !== transfer.rounds.at(-1)) return { suffix: `round-${transfer.shown + 1}`, blob: round.picture };
  return { suffix: "received", blob: transfer.deep ?? round.picture };
}

function reset() {
  transfer = null;
  clearInterval(replaying);
  stage.showReceived(null);
  rounds.clear();
  insights.clear();
  persistence.clear();
  tell($("ending"), []);
}

/** Make a picture the one that Send sends, and show it as `blob`. */
function adopt(picked, blob) {
  if (picked !== source) {
    stage.fit();
    cliff.clear();
    persistence.unpick();
  }
  source = picked;
  form.elements.sample.value = picked.sample;
  $("file-name").replaceChildren(...(picked.file ? [picked.name] : pickPrompt));
  stage.showOriginal(blob);
  reset();
}

/** What is shown stays until the viewer has accepted the picture, so a file that it refuses changes nothing. */
async function send(picked = source) {
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  const attempt = { picked, body: null, link: null };
  form.elements.sample.value = picked.sample;
  report($("error"), null);
  setStatus("Sending", "busy");
  $("stage").scrollIntoView({ block: "nearest" });
  try {
    attempt.body = await picked.read();
    signal.throwIfAborted();
    const query = options();
    attempt.link = link();
    stage.preview(picked === source ? null : attempt.body);
    stage.note(`Sending ${picked.name}`);
    for await (const event of objects(await post("/api/rounds", query, attempt.body, signal))) {
      signal.throwIfAborted();
      handlers[event.event](event, attempt);
    }
    if (!transfer?.report) throw failure("the connection closed before the transfer ended");
  } catch (error) {
    if (signal === underWay.signal) fail(settings.explain(error), attempt, signal.aborted);
  }
}

function fail(error, { picked, body }, cancelled) {
  const fresh = picked !== source;
  const unusable = fresh && (!body || ([413, 422].includes(error.status) && !error.controls?.length));
  if (fresh && !unusable) adopt(picked, body);
  form.elements.sample.value = source.sample;
  stage.preview(null);
  stage.note(null);
  if (cancelled) return setStatus("Cancelled");
  setStatus("Failed", "bad");
  report($("error"), unusable ? new Error(`“${picked.name}” was not sent. ${error.message}`) : error);
}

const handlers = {
  started({ original, ...rest }, { picked, link }) {
    adopt(picked, imageFile(original));
    transfer = { ...rest, link, name: picked.name, rounds: [] };
    history.replaceState(null, "", link);
    stage.preview(null);
    tell($("notes"), rest.notes);
    setStatus("Sending", "busy");
  },
  round(event) {
    const index = transfer.rounds.push({ ...event, picture: imageFile(event.picture), errors: imageFile(event.errors) }) - 1;
    rounds.add(event, settings.reword(event.record.reason), () => {
      clearInterval(replaying);
      show(index);
    });
    show(index);
  },
  finished(event) {
    const { acked, lost, preview, seconds } = (transfer.report = event.report);
    transfer.deep = event.file && imageFile(event.file, event.format);
    if (!acked) explainEnding(event.report);
    if (lost) {
      setStatus("Lost", "bad");
      return stage.note("The picture was lost: its header never arrived");
    }
    setStatus(`${acked ? "Delivered" : preview ? "Preview" : "No ACK"} in ${seconds.toFixed(1)} s`, acked ? "good" : "warn");
  },
  failed({ detail, status }) {
    throw failure(detail, status);
  },
};

/** The last round's reason ends with what ended the transfer, and the option that lifts it. */
function explainEnding({ rounds: records }) {
  const cause = records.at(-1).reason.split("; ").at(-1);
  settings.unfold(cause);
  tell($("ending"), [`no ACK, because ${settings.reword(cause)}`]);
}

function show(index) {
  const round = transfer.rounds[(transfer.shown = index)];
  $("save-picture").disabled = !savable();
  const name = round.preview ? "Preview" : `Round ${index + 1}`;
  stage.showReceived(round.picture, `${name}${round.blank ? "" : ` · ${rounds.decibels(round.psnr_db)}`}`);
  stage.note(round.blank ? "No picture yet: the bits have not arrived" : round.preview ? PREVIEW : null);
  rounds.show(transfer, index);
  insights.show(transfer, index);
  persistence.show(transfer, index);
}

form.onsubmit = (event) => {
  event.preventDefault();
  send();
};
form.onchange = ({ target }) => {
  if (target.name === "sample") send(sampleSource(target.value));
  else if (target.files?.length) send(ownSource(target.files[0]));
  $("file").value = ""; // so that the same file can be picked again
};
for (const idea of form.querySelectorAll(".ideas a")) {
  idea.onclick = (event) => {
    event.preventDefault();
    restore(idea.search);
    const sample = form.elements.sample.value;
    send(sample === source.sample ? source : sampleSource(sample));
  };
}

document.onpaste = ({ clipboardData: { files, types }, target }) => {
  const typing = target.matches?.(":read-write") && types.includes("text/plain");
  if (files.length && !typing) send(ownSource(files[0]));
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.ondragleave();
  if (event.dataTransfer.files.length) send(ownSource(event.dataTransfer.files[0]));
};
document.onkeydown = ({ key }) => void (key === "Escape" && $("cancel").click());

const stem = () => transfer.name.replace(/\.[^.]*$/, "");
$("cancel").onclick = () => underWay.abort();
$("save-picture").onclick = () => {
  const { suffix, blob } = savable();
  download(`${stem()}-${suffix}.${blob.type.split("/")[1]}`, blob);
};
$("save-report").onclick = () => {
  const text = JSON.stringify({ ...transfer.report, seed: 0, settings: { ...transfer.report.settings, seed: 0 } }, null, 2);
  const exact = text.replaceAll('"seed": 0', `"seed": ${transfer.seed}`); // a 64-bit seed does not survive as a Number
  download(`${stem()}-report.json`, new Blob([exact], { type: "application/json" }));
};
$("share").onclick = async () => {
  const url = new URL(transfer.link);
  url.searchParams.set("seed", transfer.seed);
  history.replaceState(null, "", url);
  if (url.searchParams.get("sample") === OWN) tell($("notes"), [...transfer.notes, NOT_IN_LINK]);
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

cliff.connect(settings, async () => {
  await $("original").decode().catch(() => Promise.reject(failure("there is no picture to compare yet")));
  return [$("original"), options()];
});

const notes = restore(location.search);
const first = sampleSource(form.elements.sample.value);
adopt(first, null);
tell($("notes"), first.sample === OWN ? [...notes, NOT_IN_LINK] : notes);
stage.note(first.sample === OWN ? "Pick your picture again, or a sample" : "Press Send, or drop a picture of your own here");
if (first.sample !== OWN) {
  first.read().then((blob) => source === first && !transfer && stage.showOriginal(blob), (error) => report($("error"), error));
}
