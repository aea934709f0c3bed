// A form of settings, kept in step with a query string.
//
// A range with data-mirrors="ID" moves that input, along data-stops if it has them. An element with
// data-when="name=value" is shown, and its inputs count, only while the form holds that value. A radio
// button with data-custom="ID" stands for the text of that input, and takes any value that no other has.

import { $ } from "./dom.js";

export class Settings {
  constructor(form) {
    this.form = form;
    this.defaults = this.#all();
    form.addEventListener("input", ({ target }) => {
      const { mirrors, stops } = target.dataset;
      if (mirrors) $(mirrors).value = stops?.split(" ")[target.value] ?? target.value;
      this.#refresh();
    });
    this.#refresh();
  }

  /** The settings that count, by name. */
  read() {
    const unusable = [...this.form.elements].find((input) => input.name && input.willValidate && !input.validity.valid);
    if (unusable) throw new Error(`${unusable.labels[0].textContent}: ${unusable.validationMessage}`);
    return Object.fromEntries([...new FormData(this.form)].filter(([, value]) => value !== ""));
  }

  /** Take these settings, and the defaults for all others. */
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
  }

  /** Of some settings, those that a link must state. */
  changed(settings) {
    return Object.fromEntries(Object.entries(settings).filter(([name, value]) => value !== this.defaults[name]));
  }

  #all() {
    return Object.fromEntries(new FormData(this.form));
  }

  #refresh() {
    for (const radio of this.form.querySelectorAll("[data-custom]")) {
      const text = $(radio.dataset.custom);
      radio.value = text.value;
      text.parentElement.hidden = !radio.checked;
    }
    for (const part of this.form.querySelectorAll("[data-when]")) {
      const [name, value] = part.dataset.when.split("=");
      part.hidden = this.form.elements[name].value !== value;
      for (const input of part.querySelectorAll("[name]")) input.disabled = part.hidden;
    }
    for (const range of this.form.querySelectorAll("[data-mirrors]")) {
      const { value } = $(range.dataset.mirrors);
      const place = range.dataset.stops?.split(" ").indexOf(value) ?? value;
      if (place !== -1) range.value = place;
      range.ariaValueText = value;
    }
  }
}
