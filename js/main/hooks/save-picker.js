// Turns a file that the page saves through `showSaveFilePicker()` into a download. The protocol
// cannot answer that dialog, and a headless browser cancels it, so the file would be lost in silence.

import { unbind } from "./builtins.js";
import { patch } from "./patch.js";

const { defineProperties, getOwnPropertyDescriptors, create } = Object;
const { ArrayBuffer, Blob, File, WritableStream } = globalThis;
const { createObjectURL } = URL;
const handlePrototype = globalThis.FileSystemFileHandle?.prototype ?? null;

const click = unbind(HTMLElement.prototype, "click");
const createElement = unbind(Document.prototype, "createElement");
const setAttribute = unbind(Element.prototype, "setAttribute");
const sizeOf = unbind(Blob.prototype, "size");
const slice = unbind(Blob.prototype, "slice");

/**
 * Returns the first `size` bytes of some content, filled up with zeros if it is shorter.
 * @param {Blob} content
 * @param {number} size
 */
function resize(content, size) {
  const missing = size - sizeOf(content);
  return missing > 0 ? new Blob([content, new ArrayBuffer(missing)]) : slice(content, 0, size);
}

/**
 * Returns a stand-in for a `FileSystemWritableFileStream`.
 * @param {Blob} initial
 * @param {(content: Blob) => void} onClose
 */
function writableFor(initial, onClose) {
  /** The content is kept in parts, so that appending does not copy it. */
  let parts = [initial];
  let size = sizeOf(initial);
  let position = 0;

  /** @param {any} chunk The data, or a command with a `type`, as the standard allows. */
  async function write(chunk) {
    if (chunk.type === "seek") {
      position = chunk.position;
    } else if (chunk.type === "truncate") {
      size = chunk.size;
      parts = [resize(new Blob(parts), size)];
      if (position > size) position = size;
    } else {
      const isCommand = chunk.type === "write";
      const data = new Blob([isCommand ? chunk.data : chunk]);
      const start = isCommand ? (chunk.position ?? position) : position;
      position = start + sizeOf(data);
      if (start === size) {
        parts[parts.length] = data;
      } else {
        const content = new Blob(parts);
        parts = [resize(content, start), data, slice(content, position)];
      }
      if (position > size) size = position;
    }
  }

  const stream = new WritableStream({ write, close: () => onClose(new Blob(parts)) });
  const members = {
    write,
    seek: (/** @type {number} */ to) => write({ type: "seek", position: to }),
    truncate: (/** @type {number} */ to) => write({ type: "truncate", size: to }),
  };
  return defineProperties(stream, getOwnPropertyDescriptors(members));
}

/**
 * Returns a stand-in for the handle of a new file, which is downloaded each time it is written.
 * @param {string} name
 */
function handleFor(name) {
  let file = new File([], name);
  /** @param {Blob} content */
  function download(content) {
    // Without this type, the browser would add `.txt` to a name that has no extension.
    file = new File([content], name, { type: "application/octet-stream" });
    const link = createElement(document, "a");
    setAttribute(link, "href", createObjectURL(file));
    setAttribute(link, "download", name);
    click(link);
  }
  const handle = create(handlePrototype);
  const members = {
    kind: "file",
    name,
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
    /** @param {{keepExistingData?: boolean}} [options] */
    async createWritable(options) {
      return writableFor(options?.keepExistingData ? file : new Blob(), download);
    },
  };
  return defineProperties(handle, getOwnPropertyDescriptors(members));
}

export function answerSavePickers() {
  patch(window, "showSaveFilePicker", async (_original, _self, args) =>
    handleFor(args[0]?.suggestedName || "download"),
  );
}
