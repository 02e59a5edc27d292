// The functions that read tables and grids.

export { readVirtualTable } from "../extract/table-scroll.js";
export { likeliestTable } from "../extract/table-search.js";
