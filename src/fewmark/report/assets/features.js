// The searchable table of features, a page at a time.
"use strict";
(async () => {
  const panel = document.getElementById("features");
  if (!panel) return;
  const PAGE = 15;
  const [values, shortNames] = JSON.parse(await unpack(panel.dataset.rows));
  const rows = values.map((cells, place) => {
    const short = shortNames[place] ?? cells[0];
    return { cells, short, words: [cells[0], short, cells.at(-1)].join("\n").toLowerCase() };
  });
  const search = panel.querySelector("input");
  const headings = [...panel.querySelectorAll("th")];
  const [previous, next] = panel.querySelectorAll("[data-turn]");
  let page = 0;

  const fixed = (value) => value.toFixed(3);
  const small = (value) => (value < 0.001 ? value.toExponential(1) : fixed(value));
  const formats = [String, fixed, small, small, fixed, String, String];

  const line = ({ cells, short }) => {
    const row = document.createElement("tr");
    cells.forEach((value, column) => {
      const cell = row.insertCell();
      cell.className = headings[column].className;
      cell.textContent = value === null ? "–" : formats[column](value);
    });
    Object.assign(row.cells[0], { textContent: short.includes("…") ? cells[0] : short, title: cells[0] });
    return row;
  };

  const show = (wantedPage) => {
    const query = search.value.trim().toLowerCase();
    const found = rows.filter((row) => row.words.includes(query));
    page = wantedPage;
    const shown = found.slice(page * PAGE, (page + 1) * PAGE);
    const last = page * PAGE + shown.length;
    panel.querySelector("tbody").replaceChildren(...shown.map(line));
    panel.querySelector("footer p").textContent = found.length
      ? `${page * PAGE + 1} to ${last} of ${found.length.toLocaleString("en")}`
      : "No feature matches.";
    // A button that was really disabled would drop the keyboard's focus.
    previous.setAttribute("aria-disabled", page === 0);
    next.setAttribute("aria-disabled", last === found.length);
  };

  const sort = (column) => {
    const sign = headings[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = (row) => (column ? row.cells[column] : row.short);
    rows.sort((one, other) => {
      const [a, b] = [key(one), key(other)];
      return (a === null) - (b === null) || sign * ((a > b) - (a < b));
    });
    show(0);
  };

  headings.forEach((heading, column) => heading.addEventListener("click", () => sort(column)));
  search.addEventListener("input", () => show(0));
  for (const button of [previous, next]) {
    button.addEventListener("click", () => {
      if (button.getAttribute("aria-disabled") === "true") return;
      show(page + Number(button.dataset.turn));
      button.scrollIntoView({ block: "nearest" }); // a short last page moves it
    });
  }
  sort(2);
})();
