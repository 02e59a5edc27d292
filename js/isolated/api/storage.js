// The functions that read and write a page's web storage.

export { readStorage, writeStorage } from "../storage.js";
