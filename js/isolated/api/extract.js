// The functions that read a page's content, links, tables and schemas.

export {
  contentText,
  links,
  loadLazyFrames,
  markup,
  saveDocument,
  shownHtml,
  table,
} from "../extract/content.js";
export { applySchema } from "../extract/schema.js";
export { readVirtualTable } from "../extract/table-scroll.js";
export { metadata } from "../extract/metadata.js";
