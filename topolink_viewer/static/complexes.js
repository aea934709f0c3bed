// The page for complexes: sends a table, and draws what was damaged and what was recovered.

import { $, count, download, element, report } from "./dom.js";
import { Settings } from "./form.js";
import { post, request } from "./http.js";

const SVG = "http://www.w3.org/2000/svg";
const LISTED = 15;

const settings = new Settings($("settings"));
let file = null; // the user's table, if no sample is chosen
let underWay = null;
let last = null; // the table and the options that repeat what is drawn

const percent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
const amount = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 15 });
const outcome = ({ right, damage }) => (!right ? "wrong" : damage === "none" ? "none" : "recovered");
const key = (kind) => element("span", { className: `key ${kind}` }, kind === "none" ? "intact" : kind);

function status(text, kind = "") {
  Object.assign($("status"), { textContent: text, className: `pill ${kind}` });
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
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
    const tip = `${simplex.label}\nsent ${amount(simplex.sent)}, received ${amount(simplex.recovered)}`;
    const tag = ["circle", "polyline", "polygon"][corners.length - 1];
    svg.append(tie(simplex, shape(tag, { ...where, class: kindOf(simplex) }, shape("title", {}, tip))));
  }
}

/** Pointing at one of a simplex's nodes marks them all. */
function tie(simplex, node) {
  simplex.nodes.push(node);
  const mark = (on) => () => simplex.nodes.forEach((each) => each.classList.toggle("pointed", on));
  return Object.assign(node, { onpointerenter: mark(true), onpointerleave: mark(false) });
}

function list(simplices) {
  const notable = simplices.filter((simplex) => outcome(simplex) !== "none");
  notable.sort((a, b) => a.right - b.right || a.confidence - b.confidence);
  const rows = notable.slice(0, LISTED).map((simplex) => {
    const { label, damage, sent, recovered, confidence } = simplex;
    const cells = [label, key(damage), amount(sent), amount(recovered), percent(confidence), key(outcome(simplex))];
    return tie(simplex, element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  });
  $("rows").replaceChildren(...rows);
}

function show(drawing) {
  const { report: figures, simplices, names, seed } = drawing;
  const total = figures.simplices.reduce((sum, each) => sum + each);
  for (const simplex of simplices) {
    Object.assign(simplex, { nodes: [], label: simplex.vertices.map((vertex) => names[vertex]).sort().join("; ") });
  }
  $("right-damaged").textContent = percent(figures.right.damaged);
  $("right-all").textContent = percent(figures.right.all);
  $("simplices").textContent = count(total);
  $("uses").textContent = figures.ratio.toFixed(2);
  const part = simplices.length < total ? ` ${count(simplices.length)} simplices around the busiest author are drawn.` : "";
  $("note").textContent = `${count(figures.missing)} rows missing, ${count(figures.distorted)} distorted; seed ${seed}.${part}`;
  draw($("damaged"), drawing, ({ damage }) => damage);
  draw($("rebuilt"), drawing, outcome);
  list(simplices);
}

function clear() {
  for (const id of ["damaged", "rebuilt", "rows", "note"]) $(id).replaceChildren();
  for (const figure of document.querySelectorAll(".figures dd")) figure.textContent = "–";
}

async function tableFor(papers, signal) {
  if (papers) return (await request(`/api/complexes/sample?papers=${papers}`, { signal })).blob();
  const most = Number($("file").dataset.maxBytes);
  if (file.size > most) throw new Error(`The table is above the limit of ${most / 1e6} MB.`);
  return file;
}

async function send() {
  underWay?.abort();
  const { signal } = (underWay = new AbortController());
  report($("error"));
  status("Sending", "busy");
  $("save").disabled = true;
  try {
    const { papers, groups, values, separator, decimal, ...link } = settings.read();
    const spelling = Object.entries({ groups, values, separator, decimal }).filter(([, value]) => value && !papers);
    const [table, options] = [await tableFor(papers, signal), { ...link, ...Object.fromEntries(spelling) }];
    const drawing = await (await post("/api/complexes/drawing", options, table, signal)).json();
    last = { table, options: { ...options, seed: drawing.seed } };
    show(drawing);
    history.replaceState(null, "", `?${new URLSearchParams(settings.changed(papers ? { ...link, papers } : link))}`);
    status("Structure exact", "good");
    $("save").disabled = false;
  } catch (error) {
    if (signal.aborted) return;
    clear();
    status("Failed", "bad");
    report($("error"), error);
    $("spelling").open ||= error.message.includes(" --");
  }
}

function choose(chosen) {
  if (!chosen) return;
  file = chosen;
  for (const radio of $("settings").elements.papers) radio.checked = false;
  $("file-name").textContent = file.name;
  $("file").value = ""; // so that the same file, once mended, can be picked again
  send();
}

$("settings").onsubmit = (event) => {
  event.preventDefault();
  send();
};
$("settings").onchange = ({ target }) => {
  if (target === $("file")) choose(target.files[0]);
  else if (["radio", "range"].includes(target.type)) send();
  $("file").parentElement.classList.toggle("chosen", !$("settings").elements.papers.value);
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  choose(event.dataTransfer.files[0]);
};
$("save").onclick = () =>
  post("/api/complexes/values", last.options, last.table)
    .then(async (response) => download(`${last.table.name?.replace(/\.\w+$/, "") ?? "sample"}-recovered.csv`, await response.blob()))
    .catch((error) => report($("error"), error));

settings.write(Object.fromEntries(new URLSearchParams(location.search)));
send();
