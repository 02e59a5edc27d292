// The functions that read a page's plain text and HTML.

export { pageHtml, text } from "../text/read.js";
