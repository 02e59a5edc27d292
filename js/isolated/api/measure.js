// The functions for `vitals`, `get styles` and `set clock`.

export { parseLocalTime } from "../measure/local-time.js";
export { computedStyles } from "../measure/styles.js";
export { vitals } from "../measure/vitals.js";
