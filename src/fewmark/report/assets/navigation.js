// Getting around: the list of contents, the theme from page to page, and the sign that a table scrolls.
"use strict";
{
  const root = document.documentElement;
  const contents = document.getElementById("contents");

  const linkTo = (target, text) => Object.assign(document.createElement("a"), { href: `#${target.id}`, textContent: text });

  // Made from the page itself, so that no panel can be left out.
  for (const section of document.querySelectorAll("main > section")) {
    const group = document.createElement("div");
    group.append(linkTo(section, section.querySelector("h2")?.textContent ?? "Summary"));
    section.querySelectorAll(".panel").forEach((panel, place) => {
      panel.id ||= `${section.id}-${place + 1}`;
      group.append(linkTo(panel, panel.querySelector("h3").textContent));
    });
    contents.querySelector(".menu").append(group);
  }
  addEventListener("click", ({ target }) => {
    if (target.closest("a") || !contents.contains(target)) contents.open = false;
  });
  contents.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    contents.open = false;
    contents.querySelector("summary").focus();
  });
  // Left open, the list would cover what the keyboard goes to next.
  addEventListener("focusin", ({ target }) => (contents.open &&= contents.contains(target)));

  // Local files share no storage in every browser, so the address carries the theme.
  const passThemeOn = () => {
    for (const link of document.querySelectorAll("a[href]:not([href^='#'])")) link.search = `theme=${root.dataset.theme}`;
  };
  document.getElementById("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    dispatchEvent(new Event("themechange"));
    passThemeOn();
    // A page that is shown inside another has no address of its own to change.
    if (/^(file|https?):$/.test(location.protocol)) history.replaceState(null, "", `?theme=${root.dataset.theme}${location.hash}`);
  });
  passThemeOn();

  const markOverflow = (box) => {
    const overflows = box.scrollWidth > box.clientWidth + 1;
    box.previousElementSibling.hidden = !overflows;
    if (overflows) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  };
  const observer = new ResizeObserver((changes) => changes.forEach(({ target }) => markOverflow(target.closest(".scroll"))));
  for (const box of document.querySelectorAll(".scroll")) {
    box.before(Object.assign(document.createElement("p"), { className: "more", hidden: true, textContent: "Scroll sideways for more →" }));
    observer.observe(box);
    observer.observe(box.firstElementChild);
  }
}
