// Keeps the page fresh without reloading it. Only the parts marked data-live are
// replaced, so the scroll position and a half-typed filter stay as they are.
"use strict";

const period = 5000;

async function refresh() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(2 * period) });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    // A proxy's error page has none of our parts, so this throws.
    replace(part, fresh.getElementById(part.id));
  }
  document.title = fresh.title;
}

function replace(part, fresh) {
  const selection = getSelection();
  const copying = !selection.isCollapsed && part.contains(selection.anchorNode);
  if (fresh.isEqualNode(part) || copying) return;

  const focused = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
  part.replaceChildren(...fresh.childNodes);
  [...part.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

async function update() {
  if (document.hidden) return;
  document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
}

setInterval(update, period);
document.addEventListener("visibilitychange", update);
