// Finds the address of the picture that an image stands for, even if it has not been loaded.

/** The attributes in which lazy loaders keep an address until the image is scrolled to. */
const DEFERRED_ATTRIBUTES = [
  "data-src",
  "data-lazy-src",
  "data-original",
  "data-lazy",
  "data-lazyload",
  "data-actualsrc",
  "data-echo",
];

/** Matches the names of the files that are shown until the real picture has loaded. */
const PLACEHOLDER_FILE =
  /(?:^|[/_-])(?:blank|spacer|placeholder|pixel|transparent|1x1|lazy|loading)\.\w+(?:$|\?)/i;

/**
 * Returns true if an address can be opened outside the page. One in braces is a loader's template.
 * @param {string | null | undefined} url
 * @returns {url is string}
 */
function isAddress(url) {
  return Boolean(url?.trim()) && !/^\s*(?:data:|blob:|about:|#|true$|false$)|[{}]/i.test(url ?? "");
}

/**
 * Returns the candidates of an element's `srcset`, the largest first. An address may hold commas.
 * @param {Element} el
 */
function candidatesOf(el) {
  const srcset =
    el.getAttribute("data-srcset") ??
    el.getAttribute("data-lazy-srcset") ??
    el.getAttribute("srcset") ??
    "";
  const candidates = [];
  for (const [, url, size] of srcset.matchAll(/([^\s,](?:\S*[^\s,])?)(?:,+|\s+([^,]*)|$)/g)) {
    if (isAddress(url)) candidates.push({ url, size: size?.trim() || "1x" });
  }
  return candidates.sort((a, b) => parseFloat(b.size) - parseFloat(a.size));
}

/**
 * Returns the real address of an image whose `src` is missing or a placeholder, and otherwise null.
 * @param {HTMLImageElement} image
 */
export function deferredImageUrl(image) {
  const source = image.getAttribute("src");
  const isReal = isAddress(source) && !PLACEHOLDER_FILE.test(source);
  if (isReal && image.matches(".lazyloaded, .loaded, [data-ll-status=loaded]")) return null;
  const deferred = DEFERRED_ATTRIBUTES.map((name) => image.getAttribute(name)).find(isAddress);
  if (deferred) return deferred.trim();
  const candidates = candidatesOf(image);
  // `src` is the picture's ordinary size if `srcset` lists it, or lists only sharper ones.
  const isOrdinary =
    candidates.some(({ url }) => url === source) ||
    candidates.every(({ size }) => size.endsWith("x") && parseFloat(size) > 1);
  if (isReal && isOrdinary) return null;
  const sources = image.closest("picture")?.querySelectorAll("source") ?? [];
  return (candidates[0] ?? [...sources].flatMap(candidatesOf)[0])?.url ?? null;
}

/**
 * Returns an image's address as the page spells it, or null if its picture is embedded.
 * @param {HTMLImageElement} image
 */
export function imageUrl(image) {
  const url = deferredImageUrl(image) ?? image.getAttribute("src") ?? image.currentSrc;
  return !url || /^(data|blob):/.test(url) ? null : url;
}
