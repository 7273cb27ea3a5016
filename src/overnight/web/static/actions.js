// Buttons that call the API, and what the page says in return.
"use strict";

const TOAST_MS = 6000;
let toastTimer = null;

function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), TOAST_MS);
}

function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

// Gives the API's document. An error's has `error` and `faults`, whatever went wrong.
async function post(url, options) {
  try {
    const response = await fetch(url, { method: "POST", ...options });
    if (response.status === 401) location.reload();
    return await response.json();
  } catch {
    return { error: "The server cannot be reached. Try again.", faults: [] };
  }
}

function confirmed({ ask, why, yes }) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("h2").textContent = ask;
  dialog.querySelector("p").textContent = why;
  dialog.querySelector(".danger").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

async function act(button) {
  const order = { ...button.dataset };
  if (button.ariaDisabled || (order.ask && !(await confirmed(order)))) return;
  button.ariaDisabled = "true";
  const headers = { "Content-Type": "application/json" };
  const { affected, error } = await post(order.post, order.body && { body: order.body, headers });
  button.ariaDisabled = null;
  const jobs = `${affected?.toLocaleString()} ${affected === 1 ? "job" : "jobs"}`;
  toast(error ? sentence(error) : affected ? order.done.replace("{jobs}", jobs) : "There was nothing to do.");
  if (eventsUrl) refreshSoon();
  else if (!error) fetchAgain();
}

// A plain link would replace the page with the API's error.
async function download(link) {
  try {
    const response = await fetch(link.href);
    if (!response.ok) return toast(sentence((await response.json()).error));
    const name = /filename\*=UTF-8''(.*)/.exec(response.headers.get("Content-Disposition"))[1];
    const save = document.createElement("a");
    save.href = URL.createObjectURL(await response.blob());
    save.download = decodeURIComponent(name);
    save.click();
    setTimeout(() => URL.revokeObjectURL(save.href), 60000);
  } catch {
    toast("The server cannot be reached. Try again.");
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) if (menu !== except) menu.open = false;
}

document.addEventListener("click", (event) => {
  closeMenus(event.target.closest(".menu > summary")?.parentElement);
  const button = event.target.closest("[data-post]");
  const link = event.target.closest("[data-download]");
  if (button) act(button);
  if (link) {
    event.preventDefault();
    download(link);
  }
});
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus());
