// Reads a time in the page's own time zone, which only the browser knows.

/**
 * Returns the milliseconds since 1970.
 * @param {string} text A date and a time in ISO 8601, without a zone.
 */
export function parseLocalTime(text) {
  return Date.parse(text);
}
