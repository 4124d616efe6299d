// @ts-check
import { useRef, useState } from "../lib/hooks.js";
import { call, chosenTenant, useTask } from "../api.js";
import { count, number } from "../format.js";
import { draft, edit } from "../parts/draft.js";
import { flow, hasBlocks } from "../parts/flow.js";
import { funnel } from "../parts/funnel.js";
import { badge, banner, card, empty, fields, heading, html, icon, onValue, refusal, table, time } from "../parts/ui.js";
/** @import { Problem, Trial } from "../types.js" */

export function PlaygroundPage() {
  const [trial, setTrial] = useState(/** @type {Trial | null} */ (null));
  const useEditor = () => useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  const editors = { scene: useEditor(), events: useEditor(), profiles: useEditor() };
  const task = useTask();
  const run = () => task.run(async () => {
    setTrial(null);
    setTrial(await call("POST", "v1/playground", { ...draft, tenant: chosenTenant }));
  });
  const shortcut = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  };
  /** @param {"scene" | "events" | "profiles"} name @param {string} title @param {string} format */
  const editor = (name, title, format) => card(title, html`
    <textarea ref=${editors[name]} name=${name} aria-label=${title} value=${draft[name]} wrap="off" spellcheck=${false} autocapitalize="off"
      onInput=${onValue((text) => edit(name, text))} onKeyDown=${shortcut} />`, format);
  const problems = [
    ...(trial?.problems ?? []).map((problem) => ({ ...problem, where: /** @type {const} */ ("scene") })),
    ...(trial?.rejected ?? []).map(({ line, reason }) => ({ line, message: reason, warning: true, where: /** @type {const} */ ("events") })),
  ];
  return html`
    ${heading("Playground", "Check a scene, and run it on events in virtual time. Nothing live is touched.", html`
      <span><kbd>Ctrl</kbd> <kbd>Enter</kbd></span>
      <button class="primary" onClick=${run} aria-busy=${task.busy}>${icon("play")}Run</button>`)}
    <div class="columns">${editor("scene", "Scene", "YAML")}${editor("events", chosenTenant ? `Events of ${chosenTenant}` : "Events", "JSON Lines or CSV. Not kept over a reload")}</div>
    <details open=${draft.profiles !== ""}>
      <summary>Profiles, for a scene that reads them or is on a cron or a date</summary>
      ${editor("profiles", "Profiles", "JSON Lines, or CSV with a user column")}
    </details>
    ${refusal(task.error)}
    <div class="stack" role="status">${trial && verdict(trial)}</div>
    ${problems.length > 0 && card("Problems", table(problems, (_, index) => index, [
      ["Kind", ({ where, warning }) => (warning ? badge("warn", where === "events" ? "skipped" : "warning") : badge("bad", "mistake")), "tight"],
      ["Where", (problem) => (problem.line
        ? html`<button class="link" onClick=${() => select(editors[problem.where].current, problem.line ?? 1)}>${problem.where}, line ${problem.line}</button>`
        : problem.where), "tight"],
      ["What", ({ message }) => html`<pre>${message}</pre>`],
    ]))}
    ${trial ? sound(trial) && trial.counts.events > 0 && outcome(trial) : !task.error && html`<div class="card">${empty("flask-conical", task.busy ? "Running…" : "Nothing has been run yet", "Run the example, or paste your own scene and events.")}</div>`}`;
}

/** @param {Trial} trial */
const sound = ({ problems }) => (problems ?? []).every((/** @type {Problem} */ { warning }) => warning);

/** @param {Trial} trial */
function verdict(trial) {
  if (!sound(trial)) return banner("bad", "There are mistakes, so the scene was not run");
  const { events, rejected, reaches, failures } = trial.counts;
  if (events === 0 && rejected > 0) return banner("bad", "No row could be read as an event, so the scene was not run");
  if (events === 0) return banner("info", "The scene has no mistakes. It was not run, since there are no events");
  const gave = `gave ${count(reaches, "reach event")}`;
  const skipped = rejected > 0 && `It skipped ${number(rejected)} of ${count(events + rejected, "row")}.`;
  if (failures > 0) return banner("bad", `The scene failed ${count(failures, "time")}, and ${gave}`, skipped);
  if (skipped || trial.problems?.length) return banner("warn", `The scene ${gave}, with warnings`, skipped);
  return banner("good", `The scene is sound, and ${gave}`);
}

/** @param {Trial} trial */
const outcome = ({ reaches, scenes, story, counts }) => html`
  <div class="columns">
    ${card("Reach events", reaches?.length ? table(reaches, (reach) => reach.id, [
      ["Time", (reach) => time(reach.time), "tight"], ["User", (reach) => reach.user], ["Reach", (reach) => reach.reach], ["Data", (reach) => fields(reach.data)],
    ]) : empty("inbox", "Nobody was reached", "The funnel shows where the events stopped."),
      counts.reaches > (reaches?.length ?? 0) && `The first ${number(reaches?.length ?? 0)} of ${number(counts.reaches)}`)}
    <div class="stack">${scenes?.map((scene) => card(`Funnel of ${scene.name}`, funnel(scene)))}</div>
  </div>
  ${scenes?.filter(hasBlocks).map((scene) => card(`Flow of ${scene.name}`, flow(scene)))}
  ${story?.length ? card("What happened", table(story, (_, index) => index, [
    ["Time", (line) => time(line.time), "tight"], ["User", (line) => line.user], ["Scene", (line) => line.scene], ["What", (line) => line.text],
  ])) : null}`;

/** @param {HTMLTextAreaElement | null} editor @param {number} line from 1 */
function select(editor, line) {
  if (!editor) return;
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((offset, text) => offset + text.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  editor.scrollTop = (editor.scrollHeight * (line - 1)) / lines.length - editor.clientHeight / 2;
}
