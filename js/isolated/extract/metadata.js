// Reads what a page says about itself. Each field lists its sources from the most reliable to the
// least, and takes the first that has a value.

import { closestMatching, parentOf } from "../dom/tree.js";
import { normalizeSpace } from "../strings.js";
import { isItem, readJsonLd, subjectReader } from "./json-ld.js";

/** The parts of a page whose names and dates belong to something other than the page. */
const ELSEWHERE = "aside, nav, .comment, #comments, [itemprop~=comment], [itemprop~=review]";

/**
 * Returns the values that are text, each as one line, without the empty ones.
 * @param {unknown[]} values
 */
function texts(values) {
  return values
    .map((value) => (typeof value === "string" ? normalizeSpace(value).toWellFormed() : ""))
    .filter(Boolean);
}

/**
 * Returns the contents of the `meta` elements that have one of the names, in the order of the names.
 * @param {...string} names
 */
function meta(...names) {
  return names.flatMap((name) =>
    attributes(
      `meta:is([name="${name}" i], [property="${name}" i], [http-equiv="${name}" i])`,
      "content",
    ),
  );
}

/**
 * @param {string} selector
 * @param {string} name
 */
function attributes(selector, name) {
  return texts([...document.querySelectorAll(selector)].map((el) => el.getAttribute(name)));
}

/**
 * Returns the value of the first element that matches, as microdata defines it. A listing has many
 * such elements, each in an `<article>` of its own, and then none of them describes the page.
 * @param {string} selector
 */
function markedValue(selector) {
  const matches = [...document.querySelectorAll(selector)].filter(
    (el) => !closestMatching(parentOf(el), ELSEWHERE),
  );
  const articles = new Set(matches.map((el) => closestMatching(el, "article")));
  const article = closestMatching(matches[0] ?? null, "article");
  if (!matches.length || (articles.size > 1 && article && !article.querySelector("h1"))) return [];
  const el = matches[0].querySelector("[itemprop~=name]") ?? matches[0];
  return texts([el.getAttribute("content") ?? el.getAttribute("datetime") ?? el.textContent]);
}

/**
 * Returns the text of JSON-LD values. Many sites escape it as if it were HTML, so that is undone.
 * @param {unknown[]} values
 * @param {...string} keys The properties that may hold the text of a value that is an object.
 */
function jsonTexts(values, ...keys) {
  const found = values.flatMap((value) =>
    isItem(value)
      ? texts([...keys, "@value"].map((key) => value[key])).slice(0, 1)
      : texts([value]),
  );
  return found.map((text) => text.replace(/&#?\w+;/g, decodeEntity));
}

/** @param {string} entity */
function decodeEntity(entity) {
  try {
    // The letter keeps the parser from dropping an entity that is a space.
    const text = new DOMParser().parseFromString(`x${entity}`, "text/html").body.textContent;
    return text.slice(1);
  } catch {
    // A page that requires Trusted Types forbids parsing.
    return entity;
  }
}

/**
 * Returns the first of the addresses that names a resource, as an absolute URL.
 * @param {...string[]} sources
 */
function firstUrl(...sources) {
  const urls = sources.flat().map((address) => URL.parse(address, document.baseURI));
  return urls.find((url) => url && /^(?:https?|file):$/.test(url.protocol))?.href ?? null;
}

/** @param {...string[]} sources */
function first(...sources) {
  return sources.flat()[0] ?? null;
}

/**
 * Returns all the names of the first source that has any. The address of a profile is no name.
 * @param {...string[]} sources
 */
function authors(...sources) {
  const names = sources
    .map((source) => source.filter((name) => !/^(?:https?:)?\//.test(name)))
    .find((source) => source.length);
  return names ? [...new Set(names.map((name) => name.replace(/^by:? /i, "")))].join(", ") : null;
}

export function metadata() {
  const { items, invalidScripts } = readJsonLd();
  const subject = subjectReader(items);
  return {
    invalidScripts,
    metadata: {
      title: first(
        meta("og:title", "twitter:title", "citation_title", "dc.title"),
        jsonTexts(subject("headline")),
        texts([document.title, document.querySelector("h1")?.textContent]),
      ),
      description: first(
        meta("description", "og:description", "twitter:description", "dc.description"),
        jsonTexts(subject("description")),
      ),
      author: authors(
        jsonTexts(subject("author"), "name"),
        ...["citation_author", "author", "article:author", "dc.creator"].map((name) => meta(name)),
        markedValue("[itemprop~=author]"),
        markedValue("a[rel~=author], .p-author, .author .fn"),
      ),
      published: first(
        jsonTexts(subject("datePublished")),
        meta("article:published_time", "citation_publication_date", "citation_date"),
        markedValue("[itemprop~=datePublished]"),
        meta("dcterms.issued", "dc.date.issued", "dc.date", "pubdate", "date"),
        jsonTexts([...subject("datePosted"), ...subject("uploadDate"), ...subject("dateCreated")]),
        markedValue("time:is([pubdate], .published, .dt-published)"),
        markedValue("article:has(h1) header time[datetime]"),
      ),
      language: first(
        attributes(":root", "lang"),
        attributes(":root", "xml:lang"),
        meta("content-language", "dc.language"),
        meta("og:locale").map((locale) => locale.replaceAll("_", "-")),
        jsonTexts(subject("inLanguage"), "alternateName"),
      ),
      canonical: firstUrl(attributes("link[rel~=canonical i]", "href"), meta("og:url")),
      image: firstUrl(
        meta(
          "og:image",
          "og:image:url",
          "og:image:secure_url",
          "twitter:image",
          "twitter:image:src",
        ),
        jsonTexts(subject("image"), "url", "contentUrl"),
        attributes("link[rel~=image_src i]", "href"),
      ),
      json_ld: items,
    },
  };
}
