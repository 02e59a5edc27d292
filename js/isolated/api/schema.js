// The function that fills in a schema.

export { applySchema } from "../extract/schema.js";
