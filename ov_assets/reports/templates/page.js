// What every page can do: save and enlarge its figures, and sort, search and save its tables.
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

for (const figure of document.querySelectorAll(".picture")) {
  const link = figure.querySelector("a[download]"), enlarge = element("button", { className: "enlarge" }, "Enlarge");
  link.href = figure.querySelector("img").src; // So the file holds each figure once.
  enlarge.setAttribute("aria-pressed", false);
  enlarge.addEventListener("click", () => enlarge.setAttribute("aria-pressed", figure.classList.toggle("large")));
  link.after(" ", enlarge);
}

// SK-OV-3 is SKOV3, and OV.04.a is OV-04-A. The point of a number counts.
const searchKey = (text) => /^[\d.,]+$/.test(text) ? text : text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const byName = new Intl.Collator("en", { numeric: true }).compare;
const isNumber = (cell) => cell.classList.contains("number");
const valueOf = (cell) => cell.textContent === "–" ? "" : isNumber(cell) ? cell.textContent.replaceAll(",", "") : cell.textContent;

function compare(first, second) {
  // An estimate with its interval is text, and sorts by the estimate.
  const [a, b] = [first, second].map((value) => parseFloat(value.replace("−", "-").replace(/(\d),(\d{3})/g, "$1$2").replace("inf", "Infinity")));
  return (a - b) || byName(first, second);
}

function asCsv(rows) {
  const field = (cell) => {
    // A spreadsheet would run text that looks like a formula.
    const value = valueOf(cell), isFormula = !isNumber(cell) && /^\s*[=@+-]/.test(value);
    return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
  };
  return rows.map((row) => [...row.cells].map(field).join(",") + "\r\n").join("");
}

// Only `ov ui` adds this link, and then every gene leads there too.
const explore = document.getElementById("explore");

for (const table of document.querySelectorAll(".scroll > table")) {
  const name = table.parentElement.getAttribute("aria-label"), body = table.tBodies[0], rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells];
  for (const [column, heading] of headings.entries()) {
    for (const cell of explore && heading.textContent === "Gene" ? rows.map((row) => row.cells[column]) : []) {
      cell.append(element("a", { href: `${explore.href}?${new URLSearchParams({ name: cell.textContent })}` }, ...cell.childNodes));
    }
    if (!heading.textContent.trim()) continue;
    const button = heading.appendChild(element("button", { title: "Sort" }, ...heading.childNodes));
    button.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
      for (const each of headings) each.removeAttribute("aria-sort");
      if (order) heading.setAttribute("aria-sort", order);
      const sign = order === "ascending" ? 1 : -1, sorted = rows.map((row) => [valueOf(row.cells[column]), row]);
      if (order) sorted.sort(([a], [b]) => (!a - !b) || sign * compare(a, b));
      for (const [, row] of sorted) body.append(row);
    });
  }

  const search = element("input", { type: "search", placeholder: "Search" }), found = element("output");
  search.setAttribute("aria-label", `Search ${name}`);
  search.addEventListener("input", () => {
    const words = search.value.split(/\s+/).map(searchKey).filter(Boolean);
    for (const row of rows) {
      const cells = [...row.cells].flatMap((cell) => [valueOf(cell), searchKey(valueOf(cell))]);
      row.hidden = !words.every((word) => cells.some((cell) => cell.includes(word)));
    }
    found.textContent = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows` : "";
  });

  const save = element("button", {}, "Save as CSV");
  save.addEventListener("click", () => {
    // The mark at the start tells Excel that the file is UTF-8.
    const file = new Blob(["\ufeff", asCsv([...table.rows].filter((row) => !row.hidden))], { type: "text/csv" });
    element("a", { href: URL.createObjectURL(file), download: `${document.title} ${name}.csv` }).click();
  });
  table.parentElement.before(element("div", { className: "controls tools" }, search, found, save));
}
