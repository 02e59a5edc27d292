// Messages that the page scripts send to Rust without being asked.

/** @param {{kind: "input" | "download"} | {kind: "announced", text: string}} event */
export function report(event) {
  globalThis.browseReport?.(JSON.stringify(event));
}
