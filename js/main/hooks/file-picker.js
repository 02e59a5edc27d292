// Lets `upload` answer `showOpenFilePicker()`. The protocol can give files only to an input, so
// while an upload is under way that function opens the picker of an input instead. At any other
// time it is left alone.

import { addListener, apply, Promise, unbind } from "./builtins.js";
import { patch } from "./patch.js";

const { defineProperties, getOwnPropertyDescriptors, create } = Object;
const { DOMException } = globalThis;
const handlePrototype = globalThis.FileSystemFileHandle?.prototype ?? null;

const click = unbind(HTMLElement.prototype, "click");
const createElement = unbind(Document.prototype, "createElement");
const filesOf = unbind(HTMLInputElement.prototype, "files");
const lengthOf = unbind(FileList.prototype, "length");
const nameOf = unbind(File.prototype, "name");
const setAttribute = unbind(Element.prototype, "setAttribute");

let isUploading = false;

export function beginUpload() {
  isUploading = true;
}

export function endUpload() {
  isUploading = false;
}

/**
 * Returns a stand-in for the handle of a file that may be read but not written.
 * @param {File} file
 */
function handleFor(file) {
  /** @param {{mode?: string}} [options] */
  const permission = async (options) => (options?.mode === "readwrite" ? "denied" : "granted");
  const handle = create(handlePrototype);
  const members = {
    kind: "file",
    name: nameOf(file),
    getFile: async () => file,
    isSameEntry: async (/** @type {unknown} */ other) => other === handle,
    queryPermission: permission,
    requestPermission: permission,
    async createWritable() {
      throw new DOMException("An uploaded file cannot be written.", "NotAllowedError");
    },
  };
  return defineProperties(handle, getOwnPropertyDescriptors(members));
}

/**
 * Opens the picker of an input, and resolves with a handle for each file that it gets.
 * @param {{multiple?: boolean}} [options]
 */
function pickThroughInput(options) {
  const input = createElement(document, "input");
  setAttribute(input, "type", "file");
  if (options?.multiple) setAttribute(input, "multiple", "");
  return new Promise((resolve) => {
    addListener(input, "change", () => {
      const files = filesOf(input);
      const handles = [];
      for (let index = 0; index < lengthOf(files); index++) {
        handles[index] = handleFor(files[index]);
      }
      resolve(handles);
    });
    click(input);
  });
}

export function answerFilePickers() {
  patch(window, "showOpenFilePicker", (original, self, args) =>
    isUploading ? pickThroughInput(args[0]) : apply(original, self, args),
  );
}
