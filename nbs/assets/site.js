// What the theme adds to each of Quarto's pages. The styles are in site.scss.
import "./search.js";

const SITE = new URL("..", import.meta.url).href;
const LONGEST_VALUE = 24; // characters; a table cell with more holds a sentence
const SEAMS = /(?<=\w[_.])(?=[a-z])|(?<=\w{7}[a-z])(?=[A-Z])/; // where a long name may break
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

function fitTable(table) {
  let spanned = 0; // rows whose first column is still taken by a cell above
  for (const row of table.rows) {
    if (spanned === 0) {
      row.cells[0].classList.add("pinned");
      spanned = row.cells[0].rowSpan;
    }
    spanned -= 1;
  }
  for (const cell of table.querySelectorAll("th, td")) {
    const text = cell.textContent.trim();
    if (text.length > LONGEST_VALUE && !cell.closest("thead")) cell.classList.add("sentence");
    if (/^[\d:.-]+$/.test(text)) cell.classList.add("number");
    const [, value, error] = text.match(/^(\S+ )(± \S+)$/) ?? [];
    if (error) cell.replaceChildren(value, create("span", { className: "plus-minus" }, error));
    allowBreaksInNames(cell);
  }
  announceScrolling(wrap(table, create("div", { className: "table-box" })));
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
