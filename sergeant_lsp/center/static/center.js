// Sends forms, opens places, and keeps the parts marked `data-live` up to date.
// All markup comes from the server, which escapes it.
"use strict";

const TOAST_MILLISECONDS = 6000;
const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const drawn = new Map(all("[data-live]").map((part) => [part.id, part.innerHTML]));
let toastTimer, stream, lastNews, refreshes = 0;

/** Empty if the server has gone, which `listen` reports. */
async function get(address) {
  // sergeant: ignore[unchecked-error] a refusal's body is a page that says why
  return parse(await fetch(address).then((it) => it.text()).catch(() => ""));
}

function say(message, isError = false) {
  clearTimeout(toastTimer);
  byId("toast").className = isError ? "failed" : "low";
  byId("toast").textContent = message.charAt(0).toUpperCase() + message.slice(1);
  if (message && !isError) toastTimer = setTimeout(say, TOAST_MILLISECONDS, "");
}

function localiseTimes() {
  const style = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" };
  for (const time of all("time")) time.textContent = new Date(time.dateTime).toLocaleString([], style);
}

function isEdited(field) {
  return field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;
}

/** Keeps what the user has opened, typed and focused, for the elements that have an id. */
function replace(part, fresh) {
  const active = part.contains(document.activeElement) ? document.activeElement : null;
  const open = all("details[id][open]", part);
  const typed = all("input[id][type=text], select[id]", part).filter(isEdited);
  part.replaceChildren(...fresh.childNodes);
  for (const { id } of open) byId(id)?.setAttribute("open", "");
  for (const { id, value } of typed.filter((it) => byId(it.id))) byId(id).value = value;
  if (active) {
    const twin = all("a", part).find((it) => it.href === active.href);
    const target = byId(active.id) ?? twin;
    (target && !target.disabled ? target : byId("main")).focus({ preventScroll: true });
  }
  localiseTimes();
}

async function refresh() {
  const turn = ++refreshes;
  const page = await get(location.href);
  if (turn !== refreshes || !page.body.dataset.stamp) return;
  document.body.dataset.stamp = page.body.dataset.stamp;
  for (const fresh of all("[data-live]", page).filter((it) => byId(it.id))) {
    if (drawn.get(fresh.id) === fresh.innerHTML) continue;
    drawn.set(fresh.id, fresh.innerHTML);
    replace(byId(fresh.id), fresh);
  }
  showProgress();
}

function loadSlowParts() {
  const load = async (part) => {
    const page = await get(part.dataset.load);
    replace(part, page.getElementById("problem") ?? page.body);
  };
  return Promise.all(all("[data-load]").map(load));
}

function showProgress() {
  if (!byId("progress") || lastNews?.stamp !== document.body.dataset.stamp) return;
  byId("doing").textContent = lastNews.doing;
  if (lastNews.percent !== null) byId("progress").value = lastNews.percent;
}

/** A hidden page holds no connection, so that the server watches nothing for it. */
function listen() {
  stream?.close();
  if (document.hidden) return;
  stream = new EventSource(document.body.dataset.events);
  stream.onmessage = ({ data }) => {
    byId("closed").hidden = true;
    lastNews = JSON.parse(data);
    if (lastNews.stamp === document.body.dataset.stamp) showProgress();
    else refresh();
  };
  // The browser reconnects after a proxy's timeout. If the server has gone, stop trying.
  stream.onerror = async () => {
    const answer = await fetch(document.querySelector("link[rel=icon]").href).catch(() => null);
    if (answer?.ok) return;
    stream.close();
    byId("closed").hidden = false;
  };
}

async function post(address, fields) {
  let answer;
  try {
    answer = await (await fetch(address, { method: "POST", body: fields })).json();
  } catch {
    answer = { error: "The Command Center did not answer. Open it again." };
  }
  say(answer.error ?? answer.message, "error" in answer);
  if (answer.go) location.assign(answer.go);
  return answer;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  if (form.dataset.into) byId(form.dataset.into).textContent = form.dataset.busy;
  const fields = new URLSearchParams(new FormData(form, event.submitter));
  const answer = await post(form.getAttribute("action"), fields);
  form.ariaBusy = null;
  if (form.dataset.into) replace(byId(form.dataset.into), parse(answer.html ?? "").body);
  if ("error" in answer) return;
  if (form.closest("[data-live]")) form.reset();
  if (form.closest("[data-load]")) await loadSlowParts();
  await refresh();
});

document.addEventListener("click", (event) => {
  if (event.target.id === "toast") say("");
  const place = event.target.closest("a.place");
  const address = document.body.dataset.reveal;
  if (!place || !address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  post(address, new URL(place.href).searchParams);
});

/** Offers only the options that the chosen mission takes. */
function fitPlanner() {
  const chosen = document.querySelector("input[data-takes]:checked");
  if (!chosen) return;
  byId("chosen").textContent = chosen.dataset.title;
  for (const option of all("[data-option]")) {
    option.hidden = option.disabled = !chosen.dataset.takes.split(" ").includes(option.dataset.option);
  }
}

document.addEventListener("input", ({ target }) => {
  if ("takes" in target.dataset) fitPlanner();
  if (target.form && "search" in target.form.dataset) {
    history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
    refresh();
  }
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "Escape") say("");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.querySelector("button").click();
  }
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("visibilitychange", listen);
window.addEventListener("pageshow", fitPlanner);
localiseTimes();
fitPlanner();
byId("options")?.toggleAttribute("open", matchMedia("(min-width: 68rem)").matches);
loadSlowParts();
listen();
