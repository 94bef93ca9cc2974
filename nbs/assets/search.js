// The ranking behind Quarto's search box. Its own, by Fuse, wants the exact phrase and takes all pages to be alike.

// Most readers want to use the package, and few to maintain it. Other pages count 1.
const PAGE_WEIGHTS = {
  "index.html": 3,
  "guides/": 3,
  "reference/api": 3,
  "course/": 0.5,
  "internals/": 0.2,
  "reference/contributing": 0.2,
};
const FIELD_WEIGHTS = { section: 3, title: 2, text: 1 };
const HEADING_WEIGHT = 5; // for a page or a section that is called just what was asked for
const FILLERS = new Set("a an and do how i in is my of the to what with".split(" "));
const EXCERPT = { before: 40, length: 240 }; // characters

// "saving", "saved" and "saves" all become "sav".
const stem = (word) => word.replace(/(?<=\w{3})(ing|e[ds]?|s)$/, "");
const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const sum = (values) => values.reduce((total, value) => total + value, 0);

// From 0 to 1, and more for each mention, with ever smaller gains. A word that only starts with the term counts less.
function relevance(term, stems) {
  const mentions = sum(stems.filter((word) => word.startsWith(term)).map((word) => (word === term ? 1 : 0.3)));
  return mentions / (mentions + 1);
}

function score({ item, stems }, terms) {
  const fields = Object.entries(FIELD_WEIGHTS);
  const scores = terms.map((term) => sum(fields.map(([name, weight]) => weight * relevance(term, stems[name]))));
  const weight = Object.entries(PAGE_WEIGHTS).find(([start]) => item.href.startsWith(start))?.[1] ?? 1;
  const isHeading = String(item.section ? stems.section : stems.title) === String(terms);
  return scores.includes(0) ? 0 : weight * (isHeading ? HEADING_WEIGHT : 1) * sum(scores);
}

// A function's or a method's own entry comes first, and then those with a parameter or an attribute of that name.
function precedence({ section, defines }, name) {
  if (!defines) return 0;
  return `.${section}`.endsWith(`.${name}`) ? 2 : Number(defines.includes(name));
}

function excerpt(text, term) {
  const start = text.lastIndexOf(" ", text.toLowerCase().indexOf(term) - EXCERPT.before) + 1;
  return text.slice(start, start + EXCERPT.length);
}

const indexed = (item) => ({
  item,
  stems: Object.fromEntries(Object.keys(FIELD_WEIGHTS).map((name) => [name, words(item[name]).map(stem)])),
});

// Quarto's index has no entry for a method, so tools/api.py writes those of the API page.
let apiEntries;
const loadApi = async () => (await (await fetch(new URL("api.json", import.meta.url))).json()).map(indexed);

window.Fuse = class {
  entries = [];

  add(item) {
    const text = item.text.replace(/^Download th.*\s*/, "");
    if (!item.href.startsWith("reference/api.html#")) this.entries.push(indexed({ ...item, text }));
  }

  async search(query, { limit }) {
    const terms = words(query).filter((word) => !FILLERS.has(word)).map(stem);
    if (terms.length === 0) return [];
    const name = query.trim().replace(/\(\)?$/, "");
    return [...(await (apiEntries ??= loadApi())), ...this.entries]
      .map((entry) => ({ item: entry.item, precedence: precedence(entry.item, name), score: score(entry, terms) }))
      .filter((found) => found.score > 0)
      .sort((a, b) => b.precedence - a.precedence || b.score - a.score)
      .slice(0, limit)
      .map(({ item }) => ({ item: { ...item, text: excerpt(item.text, terms[0]) } }));
  }
};
