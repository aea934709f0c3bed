// Small SVG plots. A series takes its colour from its CSS class.

const drawings = new WeakMap();
const resized = new ResizeObserver((entries) => entries.forEach(({ target }) => drawings.get(target)()));

/** Draw now, and again whenever the SVG changes size. */
export function draw(svg, drawing) {
  drawings.set(svg, () => {
    svg.replaceChildren();
    drawing(svg.clientWidth, svg.clientHeight);
  });
  drawings.get(svg)();
  resized.observe(svg);
}

/** Axes over the ranges `x` and `y`. An axis has ticks if it has a function to label them. */
export class Plot {
  constructor(svg, { x, y, xLabel, yLabel, margin = [8, 10, 18, 28] }) {
    const [top, right, bottom, left] = margin;
    const [width, height] = [svg.clientWidth - left - right, svg.clientHeight - top - bottom];
    this.svg = svg;
    this.x = (value) => +(left + (width * (value - x[0])) / (x[1] - x[0])).toFixed(1);
    this.y = (value) => +(top + (height * (y[1] - value)) / (y[1] - y[0])).toFixed(1);
    for (const tick of yLabel ? ticks(y, height / 26) : []) {
      this.line([[x[0], tick], [x[1], tick]], "grid", 1);
      this.text([x[0], tick], yLabel(tick), "end", -5, 3.5);
    }
    for (const tick of xLabel ? ticks(x, width / 48) : []) this.text([tick, y[0]], xLabel(tick), "middle", 0, 14);
  }

  line(points, series, width = 2) {
    if (points.length) this.#path(`M${points.map((point) => this.#at(point)).join("L")}`, series, width);
  }

  dots(points, series, size = 7) {
    this.#path(points.map((point) => `M${this.#at(point)}h0`).join(""), series, size);
  }

  rings(points, radius) {
    const ring = `m${-radius} 0a${radius} ${radius} 0 1 0 0 -.01`;
    this.#path(points.map((point) => `M${this.#at(point)}${ring}`).join(""), "ring", 0.8);
  }

  text([x, y], text, anchor = "start", dx = 0, dy = 0) {
    this.#add("text", { x: this.x(x) + dx, y: this.y(y) + dy, "text-anchor": anchor }).textContent = text;
  }

  #at([x, y]) {
    return `${this.x(x)} ${this.y(y)}`;
  }

  #path(d, series, width) {
    if (d) this.#add("path", { d, class: series, "stroke-width": width });
  }

  #add(tag, attributes) {
    const node = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return this.svg.appendChild(node);
  }
}

/** The range of some values, with room around them. */
export function span(values, least = 1) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = Math.max(0.12 * (high - low), (least - (high - low)) / 2);
  return [low - room, high + room];
}

function ticks([low, high], most) {
  const rough = (high - low) / Math.max(most, 2);
  const step = [1, 2, 5, 10].map((unit) => unit * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => +((first + i) * step).toPrecision(6));
}
