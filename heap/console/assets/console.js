// Asks the server for each panel, at its own pace.

import { byId, element } from "./format.js";
import * as panels from "./panels.js";
import { drawTimeline } from "./timeline.js";

const pollMillis = 1000;
// A walk stops the heap, so the page waits this many times as long before the next.
const restFactor = 50;
// A heap that is walked this quickly gets a snapshot without being asked.
const quickMillis = 250;

// view is the heap on show. Answers about an earlier one are dropped.
let view;

function say(text, failed = false) {
  byId("message").textContent = text;
  byId("message").className = failed ? "failed" : "";
}

async function ask(command, parameters = {}, method = "GET") {
  const asker = view;
  const response = await fetch(`${command}?${new URLSearchParams({ heap: view?.name ?? "", format: "json", ...parameters })}`, { method });
  if (!response.ok) throw new Error(await response.text());
  const result = await response.json();
  if (asker !== view) throw new DOMException("another heap is on show", "AbortError");
  return result ?? [];
}

async function attempt(work) {
  try {
    await work();
    return true;
  } catch (error) {
    if (error.name !== "AbortError") say(error instanceof TypeError ? "The program is not answering." : error.message, true);
    return false;
  }
}

function show(name) {
  view = name === undefined ? undefined : { name, pauses: [], nextWalk: 0 };
  for (const e of document.querySelectorAll("main, #heaps, #collector, #collect, #dump")) e.hidden = !view;
  byId("empty").hidden = !!view;
  if (!view) return;
  byId("heaps").value = name;
  byId("dump").action = `GC.heap_dump?${new URLSearchParams({ heap: name })}`;
  history.replaceState(null, "", `#${new URLSearchParams({ heap: name })}`);
  document.title = `${name} · gckit console`;
  for (const id of ["map", "histogram", "threads", "suspects", "snapshot-note"]) byId(id).replaceChildren();
  byId("dominators").replaceChildren(element("p", "note", "A snapshot shows what retains the memory. It stops the heap while it is copied."));
}

async function listHeaps() {
  const names = (await ask("heaps")).map((h) => h.Name);
  const select = byId("heaps");
  const wanted = view?.name ?? new URLSearchParams(location.hash.slice(1)).get("heap");
  if (JSON.stringify(names) !== JSON.stringify([...select.options].map((o) => o.value))) {
    select.replaceChildren(...names.map((name) => new Option(name, name, false, name === wanted)));
  }
  if (!view || !names.includes(view.name)) show(names.includes(wanted) ? wanted : names[0]);
}

async function readStatus() {
  const from = (view.pauses.at(-1)?.Number ?? -1) + 1;
  const [pauses, info] = [await ask("GC.pauses", { from }), await ask("GC.heap_info")];
  if (info.Uptime < view.info?.Uptime - 1e6 * pollMillis) return show(view.name); // a new heap has the name
  const last = view.pauses.at(-1)?.Number ?? -1;
  view.pauses = [...view.pauses, ...pauses.filter((p) => p.Number > last)].slice(-1024);
  panels.drawFigures(info, view.info);
  panels.drawSpaces(info);
  drawTimeline(view.pauses, info);
  view.info = info;
}

async function walk() {
  const start = performance.now();
  view.nextWalk = start + 10 * pollMillis; // in case it fails
  const [map, rows, threads] = [await ask("GC.map", { cells: 3072 }), await ask("GC.class_histogram"), await ask("Thread.print")];
  const took = performance.now() - start;
  view.nextWalk = performance.now() + restFactor * took;
  view.baseline ??= new Map(rows.map((row) => [panels.typeName(row), row.Bytes]));
  panels.drawMap(map);
  panels.drawHistogram(rows, view.baseline);
  panels.drawThreads(threads);
  panels.drawConfig(await ask("VM.flags"));
  if (!view.hasSnapshot && took < quickMillis) await snapshot();
}

async function snapshot() {
  view.hasSnapshot = true;
  const tree = await ask("GC.dominators");
  panels.drawDominators(tree, (address) => ask("GC.object", { address, snapshot: tree.Snapshot }));
}

async function refresh() {
  await listHeaps();
  if (view) await readStatus();
  if (view && byId("follow").checked && performance.now() >= view.nextWalk) await walk();
}

async function poll(wasFailing) {
  const ok = document.hidden || (await attempt(refresh));
  if (ok && wasFailing) say("");
  setTimeout(poll, pollMillis, !ok);
}

function onClick(id, work) {
  byId(id).addEventListener("click", async () => {
    byId(id).disabled = true;
    await attempt(work);
    byId(id).disabled = false;
  });
}

onClick("collect", async () => {
  say(await ask("GC.run", {}, "POST"));
  await readStatus();
  await walk();
});
onClick("snapshot", async () => {
  await snapshot();
  await walk();
});
onClick("baseline", () => {
  view.baseline = undefined;
  return walk();
});
byId("heaps").addEventListener("change", (event) => {
  show(event.target.value);
  attempt(refresh);
});
addEventListener("resize", () => view?.info && drawTimeline(view.pauses, view.info));
poll(false);
