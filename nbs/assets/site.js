// What the theme adds to each of Quarto's pages. The styles are in site.scss.
import "./search.js";

const SITE = new URL("..", import.meta.url).href;
const WORDS = /[a-z]{4}/i; // in a table's cell; "NaN" and a unit are shorter
const SENTENCE = /.{25}/;
const SEAMS = /(?<=\w[_.])(?=[a-z])|(?<=\w{7}[a-z])(?=[A-Z])/; // where a long name may break
const COMBINING_TILDE = "\u0303"; // what Pandoc writes for \tilde, and Chromium shrinks to a speck
const all = (selector) => [...document.querySelectorAll(selector)];

function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function wrap(element, wrapper) {
  element.replaceWith(wrapper);
  wrapper.append(element);
  return wrapper;
}

// Quarto opens a section of the sidebar by two links without an address, which no key can reach. Make them one button.
function makeSectionButton(label) {
  const arrow = label.nextElementSibling;
  const button = create("button", { className: label.className }, ...label.childNodes, ...arrow.children);
  Object.assign(button.dataset, label.dataset);
  button.ariaExpanded = label.ariaExpanded;
  label.parentElement.replaceChildren(button);
}

// For a window that has no room for the table of contents in the margin.
function foldContents(contents) {
  const list = contents.querySelector("ul").cloneNode(true);
  for (const element of list.querySelectorAll("ul, a")) {
    for (const name of ["id", "class", "data-scroll-target"]) element.removeAttribute(name);
  }
  const fold = create("details", { className: "contents" }, create("summary", {}, "On this page"), list);
  document.querySelector("#title-block-header").after(fold);
}

// A box that is too narrow for its content takes the arrow keys, and shows its hint if it has one.
function watchOverflow(box, hint = {}) {
  const observer = new ResizeObserver(() => {
    hint.hidden = box.scrollWidth <= box.clientWidth + 1;
    if (hint.hidden) box.removeAttribute("tabindex");
    else box.tabIndex = 0;
  });
  for (const element of [box, box.firstElementChild]) observer.observe(element);
}

function announceScrolling(box) {
  box.before(create("span", { className: "scroll-hint", hidden: true }, "Scroll sideways for more →"));
  watchOverflow(box, box.previousElementSibling);
}

function allowBreaksInNames(cell) {
  for (const text of [cell, ...cell.querySelectorAll("code")].flatMap((parent) => [...parent.childNodes])) {
    if (text instanceof Text) {
      text.replaceWith(...text.data.split(SEAMS).flatMap((part) => [create("wbr"), part]).slice(1));
    }
  }
}

// pandas gives the names of an index a row of their own, although the corner above them is free.
function liftIndexNames({ tHead }) {
  const [headings, names] = [...(tHead?.rows ?? [])].slice(-2);
  const named = [...(names?.cells ?? [])].filter((cell) => cell.textContent);
  if (!named.length || named.some((cell) => headings.cells[cell.cellIndex]?.textContent !== "")) return;
  named.forEach((cell) => headings.cells[cell.cellIndex].append(...cell.childNodes));
  names.remove();
}

function fitTable(table) {
  liftIndexNames(table);
  let spanned = 0; // rows whose first column is still taken by a cell above
  for (const row of table.rows) {
    if (spanned === 0) {
      row.cells[0].classList.add("pinned");
      spanned = row.cells[0].rowSpan;
    }
    spanned -= 1;
  }
  const cells = [...table.querySelectorAll("th, td")];
  const fromRight = (cell) => cell.parentElement.cells.length - cell.cellIndex; // a spanned index shifts the left end
  const columnsWith = (pattern) =>
    new Set(cells.filter((cell) => !cell.closest("thead") && pattern.test(cell.textContent.trim())).map(fromRight));
  const [words, sentences] = [WORDS, SENTENCE].map(columnsWith);
  for (const cell of cells) {
    const text = cell.textContent.trim();
    cell.classList.toggle("words", words.has(fromRight(cell)));
    cell.classList.toggle("sentence", sentences.has(fromRight(cell)));
    if (/^[\d:.–-]+$/.test(text)) cell.classList.add("number");
    const [, value, error] = text.match(/^(\S+ )((?:\S+ )?± \S+)$/) ?? [];
    if (error) cell.replaceChildren(value, create("span", { className: "plus-minus" }, error));
    allowBreaksInNames(cell);
  }
  announceScrolling(wrap(table, create("div", { className: "table-box" })));
}

// A line may break on either side of an equation, which would leave its comma to open the next one.
function keepPunctuation(math) {
  const [marks] = math.nextSibling?.data?.match(/^[.,:;?!)]+/) ?? [];
  if (!marks) return;
  math.nextSibling.deleteData(0, marks.length);
  wrap(math, create("span", { className: "unbroken" })).append(marks);
}

function keepPercentSigns(main) {
  const texts = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.parentElement.closest("pre, code, script")) text.data = text.data.replace(/(?<=\d) %/g, "\u00a0%");
  }
}

function enlarge(image) {
  const close = create("button", { className: "btn btn-dark" }, "Close");
  const box = create("div", { tabIndex: 0 }, create("img", { src: image.src, alt: image.alt }));
  const dialog = create("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" }, close, box);
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

// The build can only guess where the site will be served. The browser knows.
const relocated = (text, { dataset }) => text.replaceAll(dataset.builtFor, SITE);

async function download(event) {
  event.preventDefault();
  const link = event.currentTarget;
  const notebook = relocated(await (await fetch(link.href)).text(), link);
  const href = URL.createObjectURL(new Blob([notebook], { type: "application/x-ipynb+json" }));
  create("a", { href, download: link.download }).click();
}

all("#quarto-sidebar .sidebar-item-text[data-bs-toggle]").forEach(makeSectionButton);
all("#TOC").forEach(foldContents);
all("main table").forEach(fitTable);
all("main math[display='block']").forEach(announceScrolling);
all("math:not([display='block'])").forEach(keepPunctuation);
for (const accent of all("mo[accent]")) accent.textContent = accent.textContent.replace(COMBINING_TILDE, "~");
for (const bars of all("mo")) if (bars.textContent === "‖") bars.setAttribute("stretchy", "false"); // as in TeX
all("main, .slides").forEach(keepPercentSigns);
all("main pre.sourceCode").forEach((code) => watchOverflow(code));
for (const image of all("main figure img")) {
  wrap(image, create("button", { className: "enlarge", title: "Enlarge", onclick: () => enlarge(image) }));
}
for (const code of all(".install code")) code.textContent = relocated(code.textContent, code.closest(".install"));
for (const link of all(".page-notes a[download]")) link.onclick = download;

// Quarto leaves these to the mouse, or without a role or a name that a screen reader could use.
for (const header of all(".callout-header[data-bs-toggle]")) {
  Object.assign(header, { role: "button", tabIndex: 0, ariaLabel: null });
  header.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    header.click();
  };
}
all(".quarto-secondary-nav a[role='navigation']").forEach((filler) => filler.remove());
const LANDMARKS = { "#quarto-sidebar": "Site", ".quarto-secondary-nav": "Menu", ".page-navigation": "Other pages" };
for (const [selector, name] of Object.entries(LANDMARKS)) all(selector).forEach((nav) => (nav.ariaLabel = name));
const skip = create("a", { className: "skip", href: "#quarto-document-content" }, "Skip to the text");
document.querySelector("#quarto-header")?.prepend(skip);
for (const corner of all("th:empty")) corner.role = "cell";

// Quarto's slides forbid zooming, and their menu has no name. It is built before or after this script runs.
document.querySelector("meta[name='viewport']").content = "width=device-width, initial-scale=1";
const nameSlideMenu = () => all(".slide-menu-button a").forEach((link) => (link.ariaLabel = "Menu"));
document.addEventListener("menu-ready", nameSlideMenu);
nameSlideMenu();
