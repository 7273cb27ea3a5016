// Keeps a page up to date. The server's events say only when to fetch the page again, so a page
// that has missed any number of them is right after one fetch.
"use strict";

const BUSY_MS = 2000;
const IDLE_MS = 30000;
const LEAST_PAUSE_MS = 400;
const FETCH_TIMEOUT_MS = 120000;

const eventsUrl = document.body.dataset.events;
let stream = null;
let timer = null;
let fetching = false;
let stale = false;
let restUntil = 0;

function localiseTimes(root) {
  for (const element of root.querySelectorAll("time[datetime]")) {
    const moment = new Date(element.getAttribute("datetime"));
    element.title = moment.toLocaleString();
    if (!element.dataset.style) continue;
    const options = { hour: "numeric", minute: "2-digit" };
    if (element.dataset.style === "second") options.second = "2-digit";
    if (moment.toDateString() !== new Date().toDateString()) {
      Object.assign(options, { month: "short", day: "numeric" });
    }
    element.textContent = moment.toLocaleString([], options);
  }
}

function showTrouble(text) {
  const banner = document.getElementById("offline");
  banner.hidden = !text;
  if (banner.textContent !== text) banner.textContent = text;
}

// However much happens, a page takes at most a quarter of the server's time.
function refreshSoon() {
  stale = true;
  if (!fetching) refreshIn(restUntil - performance.now());
}

function refreshIn(milliseconds) {
  clearTimeout(timer);
  if (eventsUrl && !document.hidden) timer = setTimeout(refresh, Math.max(0, milliseconds));
}

async function refresh() {
  [fetching, stale] = [true, false];
  const began = performance.now();
  let reached = false;
  try {
    reached = await fetchAgain();
  } catch {
    showTrouble("The server cannot be reached. Nothing is lost: this page will catch up by itself.");
  }
  const rest = reached ? Math.max(LEAST_PAUSE_MS, 3 * (performance.now() - began)) : 0;
  [fetching, restUntil] = [false, performance.now() + rest];
  refreshIn(Math.max(rest, stale ? 0 : pollPause(reached)));
}

function pollPause(reached) {
  const isDrawing = document.getElementById("view")?.dataset.version === "pending";
  return !reached || isDrawing || "busy" in document.getElementById("main").dataset ? BUSY_MS : IDLE_MS;
}

async function fetchAgain() {
  const version = document.getElementById("view")?.dataset.version;
  const response = await fetch(location.href, {
    headers: version ? { "Overnight-View": version } : {},
    signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
  });
  if (response.redirected) location.reload();
  if (response.redirected || response.status >= 500) {
    showTrouble("The server cannot read its ledger. Nothing is lost: this page will catch up by itself.");
    return false;
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  localiseTimes(fresh);
  document.title = fresh.title;
  for (const id of ["sections", "main"]) morph(document.getElementById(id), fresh.getElementById(id));
  showTrouble("");
  if (response.ok) listen();
  return true;
}

function listen() {
  if (stream || !eventsUrl || document.hidden) return;
  stream = new EventSource(eventsUrl);
  for (const kind of ["ready", "job", "best"]) stream.addEventListener(kind, refreshSoon);
  stream.onerror = () => {
    hangUp();
    if (!fetching) refreshIn(BUSY_MS / 2);
  };
}

function hangUp() {
  stream?.close();
  stream = null;
}

localiseTimes(document);
for (const log of document.querySelectorAll("[data-follow]")) log.scrollTop = log.scrollHeight;
if (eventsUrl) {
  listen();
  refreshIn(pollPause(true));
  // A browser has six connections to a server for all its tabs, so a hidden one gives its own up.
  document.addEventListener("visibilitychange", () => (document.hidden ? hangUp() : refreshSoon()));
}
