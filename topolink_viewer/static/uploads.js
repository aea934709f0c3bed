// A file that the user picked, which may change on disk before it is sent again.

import { failure } from "./http.js";

export class Upload {
  #first = null;

  constructor(file, mostBytes) {
    Object.assign(this, { file, mostBytes, name: file.name });
  }

  /** A copy of the file as it was when it was picked. */
  async read() {
    if (this.file.size > this.mostBytes) throw failure(`the file is above the limit of ${this.mostBytes / 1e6} MB`, 413);
    const bytes = await this.file.arrayBuffer().then((buffer) => new Uint8Array(buffer), () => null);
    this.#first ??= bytes;
    const same = bytes && (bytes === this.#first || equal(bytes, this.#first));
    if (!same) throw failure(`the file “${this.name}” has changed on disk, or is gone: pick it again`);
    return new Blob([bytes], { type: this.file.type });
  }
}

function equal(one, other) {
  let i = 0;
  while (i < one.length && one[i] === other[i]) i++;
  return i === one.length && i === other.length;
}
