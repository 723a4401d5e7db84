// Keeps the page fresh without reloading it. Only what has changed in the parts marked
// data-live is replaced, so the scroll position, a half-typed filter and selected text stay.
"use strict";

const period = 5000;
const offline = "The daemon is not answering";

async function refresh() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(2 * period) });
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  // A proxy's error page has none of our parts, so this throws.
  const changes = [...document.querySelectorAll("[data-live]")].flatMap((part) => differences(part, fresh.getElementById(part.id)));
  document.title = fresh.title;

  // Half an update could put one service's reason beside another's name, so it is all or none.
  const held = changes.some(([old]) => isSelected(old));
  document.getElementById("held").hidden = !held;
  if (held) return;

  const focused = document.activeElement.closest("[data-live] a")?.getAttribute("href");
  for (const [old, replacement] of changes) old.replaceWith(replacement);
  if (focused && document.activeElement === document.body) {
    [...document.querySelectorAll("[data-live] a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
  }
}

// differences returns the smallest nodes to replace, each with its replacement.
function differences(old, fresh) {
  if (fresh.isEqualNode(old)) return [];
  if (old.childNodes.length !== fresh.childNodes.length || !fresh.cloneNode().isEqualNode(old.cloneNode())) return [[old, fresh]];
  return [...old.childNodes].flatMap((child, i) => differences(child, fresh.childNodes[i]));
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

async function update() {
  if (document.hidden) return;
  const answered = await refresh().then(() => true, () => false);
  document.getElementById("offline").hidden = answered;
  if (answered) return;
  // The next refresh puts these back.
  document.title = `${offline} · ecsreconciler`;
  document.getElementById("headline")?.replaceChildren(offline);
  document.getElementById("held").hidden = true;
}

setInterval(update, period);
document.addEventListener("visibilitychange", update);
document.addEventListener("selectionchange", () => {
  const held = document.getElementById("held");
  if (held.hidden || !getSelection().isCollapsed) return;
  held.hidden = true;
  update();
});
