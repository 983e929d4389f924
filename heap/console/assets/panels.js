// Each function here draws one panel from the result of a command.

import { byId, count, duration, element, size, styled, tone } from "./format.js";

const shownTypes = 200;

export function drawFigures(info, earlier) {
  const rate = (1e9 * (info.Allocated - (earlier?.Allocated ?? 0))) / (info.Uptime - (earlier?.Uptime ?? 0));
  const figures = [
    ["In use", size(info.Used), `of ${size(info.Capacity)}, limit ${size(info.Max)}`],
    ["Allocating", `${size(Math.max(rate, 0))}/s`, `${size(info.Allocated)} so far`],
    ["Collections", count(info.Collections), `${count(info.FullCollections)} full`],
    ["Longest pause", duration(info.PauseMax), `mean ${duration(info.PauseTotal / (info.Collections || 1))}`],
    ["Time paused", `${((100 * info.PauseTotal) / info.Uptime).toFixed(2)}%`, `of ${duration(info.Uptime)}`],
  ];
  byId("figures").replaceChildren(...figures.map(([name, value, note]) =>
    element("div", "figure", element("span", "note", name), element("b", "", value), element("span", "note", note))));
  byId("collector").textContent = `${info.Collector} collector`;
}

export function drawSpaces(info) {
  byId("spaces").replaceChildren(...(info.Spaces ?? []).map((s) =>
    element("div", `space ${tone(s.Name)}`, element("span", "", s.Name), element("span", "note", `${size(s.Used)} of ${size(s.Capacity)}`),
      element("div", "meter", styled(element("i"), "width", s.Used / s.Capacity)))));
  byId("tenuring").hidden = !info.Tenuring;
  if (!info.Tenuring) return;
  const { Ages, Threshold } = info.Tenuring;
  byId("age-note").textContent = `promoted at ${Threshold}`;
  byId("ages").replaceChildren(...Ages.slice(1).map((bytes, i) => {
    const bar = element("div", "age", element("div", "", styled(element("i"), "height", bytes / Math.max(...Ages))), i + 1);
    bar.title = size(bytes);
    return bar;
  }));
}

export function drawMap(map) {
  byId("map-note").textContent = `at ${new Date().toLocaleTimeString()}; a cell is ${size(map.CellBytes)}, and the paler it is, the less of it is live`;
  byId("map").replaceChildren(...(map.Bands ?? []).map((band) =>
    element("div", "band", element("span", "", band.Name), element("div", "cells", ...band.Cells.map((cell) => {
      if (!cell.Live) return element("i");
      const e = styled(element("i", tone(cell.Space)), "--fill", 0.2 + (0.8 * cell.Live) / map.CellBytes);
      e.title = `${cell.Space}: ${size(cell.Live)} live`;
      return e;
    })))));
}

export const typeName = (row) => (row.Loader ? `${row.Type} (${row.Loader})` : row.Type);

// baseline maps the names of types to their bytes.
export function drawHistogram(rows, baseline) {
  const total = (field) => rows.reduce((sum, row) => sum + row[field], 0);
  const bytes = total("Bytes");
  byId("histogram-note").textContent = `${count(total("Instances"))} live objects, ${size(bytes)}`;
  byId("histogram").replaceChildren(...rows.slice(0, shownTypes).map((row) => {
    const growth = row.Bytes - (baseline.get(typeName(row)) ?? 0);
    return element("tr", "", styled(element("td", "", typeName(row)), "--share", row.Bytes / bytes),
      element("td", "", count(row.Instances)), element("td", "", size(row.Bytes)),
      element("td", growth > 0 ? "grown" : "note", growth ? (growth > 0 ? "+" : "") + size(growth) : "–"));
  }));
}

// open fetches the report on the object at an address.
export function drawDominators(tree, open) {
  const branch = (o) => {
    const summary = element("summary", "", o.Label, element("span", "", size(o.Retained)));
    const details = element("details", "", styled(summary, "--share", o.Retained / tree.Bytes));
    details.addEventListener("toggle", async () => {
      const report = await open(o.Address).catch((error) => ({ Description: error.message }));
      const path = report.Path ? `held by ${report.Path}` : "";
      details.append(element("div", "", element("pre", "", report.Description + path), ...level(report)));
    }, { once: true });
    return details;
  };
  const level = (l) => [
    ...(l.Objects ?? []).map(branch),
    ...(l.Others ? [element("div", "rest", `${count(l.Others)} more`, element("span", "", size(l.OthersRetain)))] : []),
  ];
  byId("snapshot-note").textContent = `retained sizes at ${new Date().toLocaleTimeString()}`;
  byId("suspects").replaceChildren(...(tree.Suspects ?? []).map((text) =>
    element("div", "suspect", element("b", "", "Leak suspect"), element("pre", "", text))));
  byId("dominators").replaceChildren(...level(tree));
}

export function drawThreads(threads) {
  const monitor = (m) => `${m.Type}@0x${m.Address.toString(16)}`;
  byId("thread-note").textContent = `${threads.length} inside Run`;
  byId("threads").replaceChildren(...threads.map((t) => {
    const lines = [...t.Frames.map((frame) => `at ${frame}`), ...(t.Held ?? []).map((m) => `holds ${monitor(m)}`)];
    if (t.Awaited) lines.push(`waits for ${monitor(t.Awaited)}${t.Awaited.Holder ? `, held by ${t.Awaited.Holder}` : ""}`);
    const color = { RUNNABLE: "eden", BLOCKED: "whole" }[t.State] ?? "survivor";
    return element("div", "thread", element("b", "", t.Name), " ", element("span", `state ${color}`, t.Deadlocked ? "DEADLOCKED" : t.State),
      element("pre", "", lines.join("\n")));
  }));
}

export function drawConfig(settings) {
  byId("config").replaceChildren(...settings.flatMap((s) => [element("dt", "", s.Name), element("dd", "", s.Value)]));
}
