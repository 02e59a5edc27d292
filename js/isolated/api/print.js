// The function that prepares a page for printing.

export { overridePageRule } from "../capture/print.js";
