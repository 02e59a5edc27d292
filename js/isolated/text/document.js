// Describes the document as a whole. It may be a JSON, text, XML or media file that the browser
// shows in a viewer.

export function identity() {
  return { url: location.href, title: document.title };
}

/** Returns the element in which the browser's XML viewer keeps the original document, or null. */
export function viewedXml() {
  return document.contentType.endsWith("xml")
    ? document.getElementById("webkit-xml-viewer-source-xml")
    : null;
}

/**
 * Returns the content of a JSON, text or XML document, without the viewer that the browser puts
 * around it. Returns null for a web page.
 */
export function sourceText() {
  const type = document.contentType;
  if (type === "text/html" || type === "application/xhtml+xml" || type === "multipart/related") {
    return null;
  }
  if (!type.endsWith("xml")) {
    return (
      document.querySelector("body > pre")?.textContent ?? (type.startsWith("text/") ? "" : null)
    );
  }
  const viewed = viewedXml();
  if (!viewed && document.documentElement instanceof HTMLHtmlElement) return null;
  /** @param {Node | null} node */
  const serialize = (node) => (node ? new XMLSerializer().serializeToString(node) : "");
  return [...(viewed ?? document).childNodes]
    .map(serialize)
    .join("\n")
    .replace(serialize(document.querySelector("parsererror")), "");
}

/**
 * Returns the document's media type, with its source if it is not a web page. `isFile` is true for
 * images, audio, video and PDF.
 */
export function documentType() {
  const type = document.contentType;
  const source = sourceText();
  const isFile = source === null && /^(image|audio|video)\/|^application\/pdf$/.test(type);
  return {
    type,
    source,
    isFile,
    malformed: type.endsWith("xml") && document.querySelector("parsererror") !== null,
  };
}

/** Starts a download of the document itself, such as an image or a PDF. */
export function saveDocument() {
  Object.assign(document.createElement("a"), { href: location.href, download: "" }).click();
}
