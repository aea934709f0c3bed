// A form of settings, kept in step with a query string.
//
// A range with data-mirrors="ID" moves that input, along data-stops if it has them. An element with
// data-when="name=a|b" (or "name!=a") is shown, and counts, only while the form holds such a value. A radio
// button with data-custom="ID" stands for the text of that input, and takes any value that no other has.
// The viewer's messages call a control by its name, or by its data-called.

import { $ } from "./dom.js";
import { failure } from "./http.js";

const WORD = /(?<!\w)(?:'.*?'|".*?")(?!\w)|(--)?([a-z_]+)/g; // quotes hold the user's own text

const labelOf = (input) => (input.type === "radio" ? input.closest("fieldset").querySelector("legend") : input.labels[0]).firstChild.data;

export class Settings {
  constructor(form) {
    this.form = form;
    this.defaults = this.#all();
    form.addEventListener("input", ({ target }) => {
      const { mirrors, stops } = target.dataset;
      this.#mark([]);
      if (mirrors) $(mirrors).value = stops?.split(" ")[target.value] ?? target.value;
      this.#refresh();
    });
    this.#refresh();
  }

  /** The settings that count, by name. */
  read() {
    const unusable = [...this.form.elements].find((input) => input.name && input.willValidate && !input.validity.valid);
    this.#mark(unusable ? [unusable] : []);
    if (unusable) throw new Error(`${labelOf(unusable)}: ${unusable.validationMessage}`);
    return Object.fromEntries([...new FormData(this.form)].filter(([, value]) => value !== ""));
  }

  /** Take these settings, and the defaults for all others. Returns a note on each that the form cannot hold. */
  write(settings) {
    const wanted = { ...this.defaults, ...settings };
    for (const input of this.form.querySelectorAll("[name]")) {
      if (input.dataset.custom) continue;
      if (["radio", "checkbox"].includes(input.type)) input.checked = input.value === wanted[input.name];
      else input.value = wanted[input.name] ?? "";
      if (input.selectedIndex < 0) input.selectedIndex = 0;
      if (input.name in settings) input.closest("details")?.setAttribute("open", "");
    }
    for (const radio of this.form.querySelectorAll("[data-custom]")) {
      const known = this.form.querySelector(`[name=${radio.name}]:checked:not([data-custom])`);
      radio.checked = !known;
      if (!known) $(radio.dataset.custom).value = wanted[radio.name];
    }
    for (const radio of this.form.querySelectorAll("[type=radio][checked]")) {
      radio.checked ||= !this.form.elements[radio.name].value;
    }
    this.#refresh();
    const held = this.#all();
    const dropped = Object.keys(settings).filter((name) => (held[name] ?? "") !== settings[name]);
    return dropped.map((name) => `the link's “${name}=${settings[name]}” does not apply here, and is left out`);
  }

  /** A message of the viewer, with each option called by its label. */
  reword(text) {
    return text.replace(WORD, (whole, flag, name, place) => {
      const input = (flag || !place || name?.includes("_") || text.endsWith("raise ", place)) && this.#inputs(name)[0];
      return input ? `“${labelOf(input)}”` : whole;
    });
  }

  /** Unfold the control that a message asks to raise. */
  unfold(text) {
    this.#inputs(text.match(/raise (\w+)/)?.[1])[0]?.closest("details")?.setAttribute("open", "");
  }

  /** A refusal in the form's words. The controls that it names are marked, and listed as its `controls`. */
  explain(error) {
    if (error.status !== 422) return error;
    const named = [...error.detail.matchAll(WORD)].flatMap(([, , name]) => this.#inputs(name));
    const controls = named.filter((input) => !input.disabled && (input.type !== "radio" || input.checked));
    this.#mark(controls);
    return Object.assign(failure(this.reword(error.detail), error.status), { controls });
  }

  /** Of some settings, those that a link must state. */
  changed(settings) {
    return Object.fromEntries(Object.entries(settings).filter(([name, value]) => value !== this.defaults[name]));
  }

  #all() {
    return Object.fromEntries(new FormData(this.form));
  }

  #inputs(name) {
    return [...this.form.querySelectorAll("[name]")].filter((input) => name && [input.name, input.dataset.called].includes(name));
  }

  #mark(controls) {
    const marked = controls.map((input) => (input.dataset.custom ? $(input.dataset.custom) : input));
    for (const input of this.form.elements) input.ariaInvalid = marked.includes(input) ? "true" : null;
    for (const input of marked) input.closest("details")?.setAttribute("open", "");
  }

  #refresh() {
    for (const radio of this.form.querySelectorAll("[data-custom]")) {
      const text = $(radio.dataset.custom);
      radio.value = text.value;
      text.parentElement.hidden = !radio.checked;
    }
    for (const part of this.form.querySelectorAll("[data-when]")) {
      const [, name, not, values] = part.dataset.when.match(/(\w+)(!?)=(.*)/);
      part.hidden = values.split("|").includes(this.form.elements[name].value) === Boolean(not);
      if (part.hidden && part.selected) part.parentElement.selectedIndex = 0;
      for (const input of part.matches("option") ? [part] : part.querySelectorAll("[name]")) input.disabled = part.hidden;
    }
    for (const range of this.form.querySelectorAll("[data-mirrors]")) {
      const { value } = $(range.dataset.mirrors);
      const place = range.dataset.stops?.split(" ").indexOf(value) ?? value;
      if (place !== -1) range.value = place;
      range.ariaValueText = value;
    }
  }
}
