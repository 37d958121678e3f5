// Compressed tables, and downloads.
"use strict";

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function save(name, address) {
  const link = document.createElement("a");
  link.download = name.replace(/[^\p{L}\p{N}.-]+/gu, "_");
  link.href = address;
  link.click();
}

for (const button of document.querySelectorAll("[data-packed]")) {
  button.addEventListener("click", async () => {
    // The byte order mark tells spreadsheets that the text is UTF-8.
    const table = new Blob(["\ufeff", await unpack(button.dataset.packed)], { type: "text/tab-separated-values" });
    save(button.dataset.file, URL.createObjectURL(table));
  });
}
