// The list of rounds, the figures so far, and the plot of true against predicted PSNR.

import { $, count, element, sentence } from "./dom.js";
import { Plot, draw, span } from "./plot.js";

const KINDS = ["pilots", "digital", "analog"];

export const decibels = (psnr) => (psnr >= 100 ? "exact" : `${psnr.toFixed(2)} dB`);

export function clear() {
  $("rounds").replaceChildren();
  for (const id of ["psnr", "distance", "uses", "spent-ratio"]) $(id).textContent = "–";
  $("limit").textContent = $("distance").className = "";
  draw($("progress"), () => new Plot($("progress"), { x: [0, 1], y: [26, 36], yLabel: String }));
}

export function add({ record, blank, psnr_db, feature_distance }, reason, choose) {
  const kinds = KINDS.filter((kind) => record[kind]);
  const parts = kinds.map((kind) => element("span", { className: kind }));
  parts.forEach((part, i) => (part.dataset.symbols = record[kinds[i]]));
  const truth = [element("b", {}, decibels(psnr_db)), `distance ${feature_distance}`];
  const button = element(
    "button",
    { type: "button", onclick: choose },
    element("span", { className: `pill ${record.ack ? "good" : "warn"}` }, `${record.index + 1} ${record.ack ? "ACK" : "NAK"}`),
    element("span", {}, sentence(reason)),
    element("span", { className: "truth" }, ...(blank ? [] : truth)),
    element("span", { className: "bar" }, ...parts),
    element(
      "small",
      {},
      element("span", {}, kinds.map((kind) => `${count(record[kind])} ${kind}`).join(" + ")),
      element("span", {}, record.estimate ? `predicted ${record.estimate.psnr_db.toFixed(2)}` : ""),
    ),
  );
  $("rounds").append(element("li", {}, button));
}

export function show(transfer, index) {
  const { rounds, width, height, feature_limit: limit } = transfer;
  const { blank, psnr_db, feature_distance } = rounds[index];
  let total = 0;
  const sofar = rounds.map(({ record }) => (total += record.channel_uses));
  const ratio = sofar[index] / (3 * width * height);
  $("psnr").textContent = blank ? "–" : decibels(psnr_db);
  $("distance").textContent = blank ? "–" : feature_distance;
  $("distance").className = limit && !blank && feature_distance > limit ? "beyond" : "";
  $("limit").textContent = limit ? `limit ${limit}` : "no limit";
  $("uses").textContent = count(sofar[index]);
  $("spent-ratio").textContent = ratio < 0.5 ? `1/${+(1 / ratio).toPrecision(3)}` : ratio.toFixed(2);

  const list = $("rounds");
  const longest = Math.max(...rounds.map(({ record }) => record.channel_uses));
  for (const part of list.querySelectorAll(".bar span")) part.style.width = `${(100 * part.dataset.symbols) / longest}%`;
  list.querySelectorAll("button").forEach((button, i) => (button.ariaCurrent = i === index));
  const [row, box] = [list.children[index].getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollTop += Math.min(row.top - box.top, Math.max(row.bottom - box.bottom, 0));
  draw($("progress"), () => plotProgress(transfer, sofar, index));
}

function plotProgress({ rounds, target_psnr: target }, sofar, index) {
  const seen = rounds.flatMap((round, i) => (round.blank ? [] : [[sofar[i], round.psnr_db]]));
  const judged = rounds.flatMap(({ record }, i) => (record.estimate ? [[sofar[i], record.estimate]] : []));
  const levels = [...seen.map(([, psnr]) => psnr), ...judged.flatMap(([, each]) => [each.low_db, each.high_db])];
  const [x, y] = [[0, 1.06 * sofar.at(-1)], span([...levels, target ?? levels[0] ?? 30], 2)];
  const xLabel = new Intl.NumberFormat("en-US", { notation: "compact" }).format;
  const plot = new Plot($("progress"), { x, y, xLabel, yLabel: String });
  plot.line([[sofar[index], y[0]], [sofar[index], y[1]]], "grid", 1);
  if (target) {
    plot.line([[0, target], [x[1], target]], "guide", 1);
    plot.text([0, target], `target ${target} dB`, "start", 3, -4);
  }
  for (const [uses, each] of judged) plot.line([[uses, each.low_db], [uses, each.high_db]], "predicted", 2);
  plot.dots(judged.map(([uses, each]) => [uses, each.psnr_db]), "predicted", 8);
  plot.line(seen, "true");
  plot.dots(seen, "true", 6);
  plot.dots(rounds.flatMap((round, i) => (round.blank ? [[sofar[i], y[0]]] : [])), "faint", 6);
}
