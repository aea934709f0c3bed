// One tile of both pictures, magnified, with its persistence diagrams. It is the tile under the pointer, or
// else the one that was picked, or else the one that lies furthest from the original.

import { $ } from "./dom.js";
import { post } from "./http.js";
import { Plot, draw } from "./plot.js";
import * as stage from "./stage.js";

const TILE = 32;
const WHITE = 255;
let shown = null; // the `transfer` and its `round`
let hovered = null;
let picked = null;
let wanted = null; // the `round` and the `tile` that the card should show
let fetching = false;

export function clear() {
  shown = hovered = wanted = null;
  stage.mark("failing", []);
  stage.mark("chosen", []);
  $("failing-key").hidden = true;
  excuse("Appears with the first round");
}

export function unpick() {
  picked = null;
  update();
}

export function show(transfer, index) {
  shown = { transfer, round: transfer.rounds[index] };
  const failing = shown.round.record.failing_tiles;
  stage.mark("failing", failing.map(boxOf));
  $("failing-key").hidden = !failing.length;
  update();
}

const columns = () => Math.ceil(shown.transfer.width / TILE);

/** [x, y, width, height] in pixels. Tiles are numbered row by row, and may be smaller at the edges. */
function boxOf(tile) {
  const [x, y] = [TILE * (tile % columns()), TILE * Math.floor(tile / columns())];
  return [x, y, Math.min(TILE, shown.transfer.width - x), Math.min(TILE, shown.transfer.height - y)];
}

/** The tile that holds a point of the picture; null outside it. */
function tileAt([x, y]) {
  const inside = shown && x >= 0 && y >= 0 && x < shown.transfer.width && y < shown.transfer.height;
  return inside ? Math.floor(y / TILE) * columns() + Math.floor(x / TILE) : null;
}

function update() {
  $("worst-tile").disabled = picked === null;
  $("tile").classList.toggle("picked", picked !== null);
  if (!shown) return;
  const [round, tile] = [shown.round, hovered ?? picked ?? shown.round.worst_tile];
  if (wanted?.round === round && wanted.tile === tile) return;
  wanted = { round, tile };
  stage.mark("chosen", [boxOf(tile)]);
  if (!fetching) fetchWanted();
}

/** One request at a time, so that a fast pointer skips the tiles on its way. */
async function fetchWanted() {
  fetching = true;
  for (let asked; wanted && asked !== wanted; ) {
    asked = wanted;
    try {
      const box = boxOf(asked.tile);
      const crops = await Promise.all([crop($("original"), box), crop($("received"), box)]);
      const body = new Blob(crops.map(({ data }) => data.filter((_, i) => i % 4 < 3)));
      const diagrams = await (await post("/api/tile", { width: box[2] }, body)).json();
      if (asked.round === wanted?.round) present(asked, crops, diagrams);
    } catch (error) {
      if (asked === wanted) excuse(error.message);
    }
  }
  fetching = false;
}

async function crop(image, [x, y, width, height]) {
  await image.decode();
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(image, -x, -y);
  return context.getImageData(0, 0, width, height);
}

/** Put a note in place of the diagram, or bring it back. */
function excuse(note) {
  $("tile-body").hidden = Boolean(note);
  $("tile-reading").textContent = note ?? "";
}

function present({ round, tile }, crops, diagrams) {
  excuse(null);
  $("tile").querySelectorAll("canvas").forEach((canvas, i) => {
    Object.assign(canvas, { width: crops[i].width, height: crops[i].height }).getContext("2d").putImageData(crops[i], 0, 0);
  });
  const [x, y] = boxOf(tile);
  const name = tile === round.worst_tile ? "Worst tile" : "Tile";
  $("tile-reading").textContent = `${name} at ${x}, ${y}: distance ${diagrams.distance} (${diagrams.channel})`;
  const limit = shown.transfer.feature_limit;
  $("limit-key").hidden = !limit;
  draw($("persistence"), () => plotDiagrams(diagrams, limit));
}

/** Dark spots lie above the diagonal, and bright ones below it. */
function plotDiagrams({ original, received }, limit) {
  const [range, reach] = [[0, WHITE], 2 * limit];
  const plot = new Plot($("persistence"), { x: range, y: range, margin: [18, 12, 18, 12] });
  plot.line([[0, 0], [WHITE, WHITE]], "faint", 1);
  if (limit && reach < WHITE) {
    plot.line([[0, reach], [WHITE - reach, WHITE]], "guide", 1);
    plot.line([[reach, 0], [WHITE, WHITE - reach]], "guide", 1);
  }
  plot.text([0, WHITE], "death ↑", "start", -4, -7);
  plot.text([WHITE, 0], "birth →", "end", 4, 14);
  plot.rings([...original.dark, ...original.bright], 3.6);
  plot.dots(received.dark, "true", 4);
  plot.dots(received.bright, "analog", 4);
}

stage.connect({
  hover(point) {
    hovered = point && tileAt(point);
    update();
  },
  tap(point) {
    picked = tileAt(point) ?? picked;
    update();
  },
  step([along, down]) {
    if (!wanted) return;
    const [x, y] = boxOf(wanted.tile);
    [picked, hovered] = [tileAt([x + along * TILE, y + down * TILE]) ?? wanted.tile, null];
    update();
    stage.reveal(boxOf(picked));
  },
});
$("worst-tile").onclick = unpick;
