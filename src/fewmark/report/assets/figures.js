// Drawing the figures, choosing views, and the theme.
"use strict";
{
  const root = document.documentElement;
  const { palettes, template } = JSON.parse(document.getElementById("styles").textContent);
  const drawnAs = new WeakMap();
  let timer;
  let themeOnScreen = null; // set while printing

  const painted = (part, colours, isColour = false) => {
    if (Array.isArray(part)) return part.map((item) => painted(item, colours, isColour));
    if (part && typeof part === "object") {
      const entries = Object.entries(part).map(([key, value]) => [key, painted(value, colours, key.includes("color"))]);
      return Object.fromEntries(entries);
    }
    return isColour && typeof part === "string" ? (colours[part] ?? part) : part;
  };

  const wanted = (plot) => `${root.dataset.theme} ${plot.clientWidth}`;
  const distance = (plot) => Math.abs(plot.getBoundingClientRect().top - innerHeight / 4);
  const stale = () =>
    [...document.querySelectorAll(".view:not([hidden]) .plot")].filter((plot) => drawnAs.get(plot) !== wanted(plot));

  // Breaks a long label near its middle, and never inside an entity.
  const inTwoLines = (label) => {
    const letters = label.match(/&#\d+;|./gsu) ?? [];
    if (letters.length <= 16) return label;
    const cost = (letter, place) => Math.abs(place + 1 - letters.length / 2) + (" _.".includes(letter) ? 0 : 7);
    const costs = letters.map(cost);
    const cut = costs.indexOf(Math.min(...costs)) + 1;
    return `${letters.slice(0, cut).join("")}<br>${letters.slice(cut).join("")}`;
  };

  // On a phone, labels take two lines and margins give up their notes, which hovering still shows.
  const narrowed = ({ margin, ...layout }, data) => {
    const labels = layout.yaxis.ticktext;
    if (!labels) return layout;
    const legendLines = layout.showlegend === false ? 0 : data.filter((one) => one.name && one.showlegend !== false).length;
    return {
      ...layout,
      font: { size: 10 },
      height: Math.max(layout.height, 80 + 28 * labels.length) + 16 * legendLines,
      annotations: margin ? [] : layout.annotations,
      yaxis: { ...layout.yaxis, ticktext: labels.map(inTwoLines) },
    };
  };

  const draw = (plot) => {
    const { data, layout: full } = JSON.parse(plot.closest(".view").querySelector("script").textContent);
    const layout = matchMedia("screen and (max-width: 640px)").matches ? narrowed(full, data) : full;
    plot.style.height = `${layout.height}px`;
    // A finger on a figure should scroll the page.
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    const whole = { data, layout: { ...layout, template, dragmode, width: plot.clientWidth } };
    const figure = painted(whole, palettes[root.dataset.theme]);
    drawnAs.set(plot, wanted(plot));
    return Plotly.newPlot(plot, figure.data, figure.layout, { displayModeBar: false });
  };

  // One figure at a time, the nearest first, so that the page answers while the rest are drawn.
  const refresh = () => {
    clearTimeout(timer);
    root.dataset.drawn = "false";
    timer = setTimeout(() => {
      const [nearest] = stale().sort((one, other) => distance(one) - distance(other));
      if (nearest) Promise.resolve(nearest).then(draw).finally(refresh);
      else root.dataset.drawn = "true";
    });
  };

  const show = (panel, chosen) => {
    panel.querySelectorAll(".view").forEach((view, place) => (view.hidden = place !== chosen));
    panel.querySelectorAll(".tabs button").forEach((tab, place) => tab.setAttribute("aria-pressed", place === chosen));
    refresh();
  };

  for (const panel of document.querySelectorAll(".panel")) {
    panel.querySelectorAll(".tabs button").forEach((tab, place) => tab.addEventListener("click", () => show(panel, place)));
    panel.querySelector("select")?.addEventListener("change", (event) => show(panel, event.target.selectedIndex));
  }

  for (const button of document.querySelectorAll("button.svg")) {
    button.addEventListener("click", async () => {
      const view = button.closest(".view");
      const plot = view.querySelector(".plot");
      if (drawnAs.get(plot) !== wanted(plot)) await draw(plot);
      const size = { width: plot.clientWidth, height: plot.clientHeight };
      save(`${view.dataset.name}.svg`, await Plotly.toImage(plot, { format: "svg", ...size }));
    });
  }

  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    refresh();
  });

  // Printing does not wait, so all figures are drawn at once, at the width of the paper.
  addEventListener("beforeprint", () => {
    themeOnScreen ??= root.dataset.theme;
    root.dataset.theme = "light";
    root.classList.add("printing");
    stale().forEach(draw);
  });
  addEventListener("afterprint", () => {
    root.dataset.theme = themeOnScreen ?? root.dataset.theme;
    themeOnScreen = null;
    root.classList.remove("printing");
    refresh();
  });

  addEventListener("resize", refresh);
  refresh();
}
