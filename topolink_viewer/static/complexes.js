// The page for complexes: sends a table, and draws what was damaged and what was recovered.

import { $, count, download, element, report, tell } from "./dom.js";
import { Settings } from "./form.js";
import { failure, post, request } from "./http.js";
import { Upload } from "./uploads.js";
import { status } from "./status.js";

const SVG = "http://www.w3.org/2000/svg";
const OWN = "own"; // in place of a number of papers, for the user's table

const form = $("settings");
const settings = new Settings(form);
const spelling = [...$("spelling").querySelectorAll("[name]")];
let upload = null; // the user's table
let [busy, outdated] = [false, false]; // a transfer is under way; and the form has changed since it began
let saved = null; // the values that are drawn, as a file's name and contents
let pointed = [];

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const amount = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 30 });
const colour = ({ outcome, damage }) => (outcome !== "exact" ? outcome : damage === "none" ? "none" : "recovered");
const key = (kind, text = kind) => element("span", { className: `key ${kind}` }, text === "none" ? "intact" : text);

function shape(tag, attributes) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

/** Triangles below edges below vertices; within each order, what is wrong lies on top. */
function draw(svg, { simplices, points }, kindOf) {
  const radius = Math.min(1.8, 9 / Math.sqrt(points.length));
  const layered = simplices.toSorted((a, b) => b.vertices.length - a.vertices.length || b.right - a.right);
  svg.replaceChildren();
  for (const simplex of layered) {
    const corners = simplex.vertices.map((vertex) => points[vertex].map((share) => 100 * share));
    const [[cx, cy]] = corners;
    const where = corners.length === 1 ? { cx, cy, r: radius } : { points: corners.join(" ") };
    const tag = ["circle", "polyline", "polygon"][corners.length - 1];
    svg.append(tie(simplex, shape(tag, { ...where, class: kindOf(simplex) })));
  }
}

/** Pointing at one of a simplex's nodes, or tapping it, marks them all and shows its values. */
function tie(simplex, node) {
  simplex.nodes.push(node);
  return Object.assign(node, { onpointerenter: () => point(simplex), onclick: () => point(simplex) });
}

function point(simplex) {
  for (const node of pointed) node.classList.remove("pointed");
  for (const node of (pointed = simplex?.nodes ?? [])) node.classList.add("pointed");
  const text = simplex ? `${simplex.members.join("; ")}\nsent ${amount(simplex.sent)}, received ${amount(simplex.recovered)}` : "";
  for (const line of document.querySelectorAll(".pointing")) line.textContent = text;
}

function list(notable, simplices) {
  const rows = notable.map((simplex) => {
    const { members, vertices, damage, sent, recovered, confidence } = simplex;
    const cells = [members.join("; "), key(damage), amount(sent), amount(recovered), percent(confidence), key(colour(simplex), simplex.outcome)];
    const drawn = simplices.find((each) => each.vertices.join() === vertices.join());
    return tie(drawn ?? { ...simplex, nodes: [] }, element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  });
  $("rows").replaceChildren(...rows);
}

function show(drawing) {
  const { report: figures, simplices, notable, seed } = drawing;
  const total = figures.simplices.reduce((sum, each) => sum + each);
  for (const simplex of simplices) simplex.nodes = [];
  for (const [outcome, values] of Object.entries(figures.outcomes.all)) $(outcome).textContent = count(values);
  tell($("summary"), [drawing.summary]);
  tell($("reading"), [figures.reading]);
  $("simplices").textContent = count(total);
  $("uses").textContent = figures.ratio.toFixed(2);
  const part = simplices.length < total ? ` ${count(simplices.length)} simplices around the busiest author are drawn.` : "";
  $("note").textContent = `${count(figures.missing)} rows missing, ${count(figures.distorted)} distorted; seed ${seed}.${part}`;
  draw($("damaged"), drawing, ({ damage }) => damage);
  draw($("rebuilt"), drawing, colour);
  list(notable, simplices);
  point(null);
}

async function tableFor(papers) {
  if (papers !== OWN) return (await request(`/api/complexes/sample?papers=${papers}`)).blob();
  if (!upload) throw failure("a link does not carry a table of your own: pick it again");
  return upload.read();
}

async function transfer() {
  const { papers, ...options } = settings.read();
  if (papers !== OWN) for (const { name } of spelling) delete options[name];
  const name = papers === OWN ? upload?.name.replace(/\.\w+$/, "") : "sample";
  const drawing = await (await post("/api/complexes/drawing", options, await tableFor(papers))).json();
  if (outdated) return;
  show(drawing);
  saved = [`${name}-recovered.csv`, new Blob([drawing.csv], { type: "text/csv" })];
  history.replaceState(null, "", `?${new URLSearchParams(settings.changed({ ...options, papers }))}`);
  const { exact, missing, distorted } = drawing.report;
  if (exact) status("All exact", "good");
  else status(missing + distorted ? "Structure exact" : "Values not exact", "warn");
  $("save").disabled = false;
}

/** One transfer at a time: changes made meanwhile wait for it, and only the last of them is sent. */
async function send() {
  outdated = true;
  if (busy) return;
  for (busy = true; outdated; ) {
    outdated = false;
    report($("error"));
    status("Sending", "busy");
    await transfer().catch((error) => {
      if (outdated) return;
      status("Failed", "bad");
      report($("error"), settings.explain(error));
    });
  }
  busy = false;
}

function choose(file) {
  if (!file) return;
  if (upload && upload.name !== file.name) for (const input of spelling) input.value = "";
  upload = new Upload(file, $("file").dataset.maxBytes);
  form.elements.papers.value = OWN;
  $("file-name").textContent = file.name;
  $("file").value = ""; // so that the same file, once mended, can be picked again
  sendAndWatch();
}

function sendAndWatch() {
  send();
  $("status").scrollIntoView({ block: "nearest" });
}

form.onsubmit = (event) => {
  event.preventDefault();
  sendAndWatch();
};
form.onchange = ({ target }) => {
  if (target === $("file")) choose(target.files[0]);
  else if (["radio", "range"].includes(target.type)) send();
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose(event.dataTransfer.files[0]);
};
$("save").onclick = () => download(...saved);

tell($("notes"), settings.write(Object.fromEntries(new URLSearchParams(location.search))));
send();
