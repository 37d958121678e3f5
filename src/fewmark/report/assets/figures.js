// Drawing the figures, choosing views, and saving and printing them.
"use strict";
{
  const root = document.documentElement;
  const { palettes, template, fullNames } = JSON.parse(document.getElementById("styles").textContent);
  const drawnAs = new WeakMap();
  const longerLabels = new Map(Object.entries(fullNames));
  const DOTS_PER_INCH = 300;
  const PIXELS_PER_INCH = 96; // by the definition of a CSS pixel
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

  // On a phone, labels take two lines, and the numbers in the margin move above their marks.
  const narrowed = ({ margin, ...layout }, data) => {
    const labels = layout.yaxis.ticktext;
    if (!labels) return layout;
    const legendLines = layout.showlegend === false ? 0 : data.filter((one) => one.name && one.showlegend !== false).length;
    const notes = margin ? layout.annotations : [];
    const above = { xanchor: "right", xshift: 0, yanchor: "bottom", yshift: 3, borderpad: 0, font: { size: 10 } };
    const range = notes.length ? [layout.yaxis.range[0], layout.yaxis.range[1] - 0.1] : layout.yaxis.range;
    return {
      ...layout,
      font: { size: 10 },
      height: Math.max(layout.height, 80 + Math.max(28 * labels.length, 42 * notes.length)) + 16 * legendLines,
      annotations: margin ? notes.map((note) => ({ ...note, ...above })) : layout.annotations,
      yaxis: { ...layout.yaxis, range, ticktext: labels.map(inTwoLines) },
    };
  };

  // On a phone, a number's remark in brackets goes under it, where the figure's edge cannot cut it off.
  const stacked = (trace) => (trace.mode === "text" ? { ...trace, text: trace.text.map((text) => text.replace(" (", "<br>(")) } : trace);

  // A name that lost its middle gets it back if it then takes under half of the figure.
  const widened = (layout, width) => {
    const labels = layout.yaxis?.ticktext;
    if (!labels) return layout;
    const mostLetters = (width - (layout.margin?.r ?? 0)) / 2 / 7;
    const ticktext = labels.map((label) => (longerLabels.get(label)?.length <= mostLetters ? longerLabels.get(label) : label));
    return { ...layout, yaxis: { ...layout.yaxis, ticktext } };
  };

  const draw = (plot) => {
    const { data, layout: full } = JSON.parse(plot.closest(".view").querySelector("script").textContent);
    const isPhone = matchMedia("screen and (max-width: 640px)").matches;
    const layout = isPhone ? narrowed(full, data) : widened(full, plot.clientWidth);
    plot.style.height = `${layout.height}px`;
    // A finger on a figure should scroll the page.
    const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
    const whole = { data: isPhone ? data.map(stacked) : data, layout: { ...layout, template, dragmode, width: plot.clientWidth } };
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
    const menu = panel.querySelector("header select");
    if (!menu) continue;
    const follow = () => show(panel, menu.selectedIndex);
    menu.addEventListener("change", follow);
    // After Back or Forward, a browser may put an earlier choice back without a change event.
    addEventListener("pageshow", follow);
  }

  for (const button of document.querySelectorAll("button[data-format]")) {
    button.addEventListener("click", async () => {
      const view = button.closest(".view");
      const plot = view.querySelector(".plot");
      if (drawnAs.get(plot) !== wanted(plot)) await draw(plot);
      const size = { width: plot.clientWidth, height: plot.clientHeight };
      const { format } = button.dataset;
      const scale = format === "png" ? DOTS_PER_INCH / PIXELS_PER_INCH : 1;
      let address = await Plotly.toImage(plot, { format, scale, ...size });
      if (format === "png") address = URL.createObjectURL(withResolution(address, DOTS_PER_INCH));
      save(`${view.dataset.name}.${format}`, address);
    });
  }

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
  addEventListener("themechange", refresh);
  refresh();
}
