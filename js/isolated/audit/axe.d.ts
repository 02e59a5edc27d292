/** axe-core, which Rust loads into this world from the caller's project. Only `audit/` uses it. */
declare var axe: typeof import("axe-core");

/** Where axe-core 4.14 and later look for the `ElementInternals` of a custom element. */
declare var _elementInternals: { get(el: Element): object | undefined } | undefined;
