// The functions that read a page as Markdown, HTML or links, or only its main content.

export { links, mainText, markup, shownHtml } from "../extract/content.js";
export { metadata } from "../extract/metadata.js";
