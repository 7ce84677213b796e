/** The relay's CPU time for the team state of 50 screens, beyond that of the same relay with none. The budget is 5%. */

import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { createDemoLayout } from '../../src/app/features/layout/demo-layout';
import { diffLayout } from '../../src/team/layout-entries';
import { startPitwall } from '../support/pitwall';
import { measureCpuPercent } from '../support/relay-metrics';

const SCREEN_COUNT = 50;
const DURATION_MS = 15_000;
const BUDGET_PERCENT = 5;

const relay = await startPitwall(['serve']);
const layout = createDemoLayout();
const latenciesMs = [];

/** Returns the percentage of a core that the relay uses while `step` is called `rateHz` times a second. */
function measureLoad(rateHz, step = (_index) => {}) {
  return measureCpuPercent(relay, async () => {
    const startMs = performance.now();
    for (let index = 0; index < (rateHz * DURATION_MS) / 1000; index++) {
      step(index);
      await setTimeout(Math.max(0, startMs + ((index + 1) * 1000) / rateHz - performance.now()));
    }
  });
}

async function connectScreen() {
  const socket = new WebSocket(`ws://127.0.0.1:${relay.port}/live/team?protocol=1`);
  await once(socket, 'message');
  return socket.on('message', (data) => {
    const { error, entries } = JSON.parse(data);
    if (error) throw new Error(error);
    if (entries) latenciesMs.push(Date.now() - entries[0].atMs);
  });
}

function writeChanges(screens, index, document, changes) {
  const fields = { version: Date.now(), author: `Engineer ${index % SCREEN_COUNT}`, atMs: Date.now() };
  const entries = changes.map(([key, value]) => ({ key, value, ...fields }));
  screens[index % SCREEN_COUNT].send(JSON.stringify({ type: 'write', document, entries }));
}

const createMarker = (id, note) => [id, { id, atUs: Date.now() * 1000, note }];

// The relay's start-up work must not count towards the baseline.
await setTimeout(5_000);
const baselinePercent = await measureLoad(1);
const screens = await Promise.all(Array.from({ length: SCREEN_COUNT }, connectScreen));
writeChanges(screens, 0, 'layout', diffLayout([], layout));
writeChanges(
  screens,
  0,
  'markers',
  Array.from({ length: 500 }, (_, index) => createMarker(`m${index}`, 'A note')),
);
await setTimeout(1_000);

const [page] = layout.pages;
const titleKey = JSON.stringify(['pages', page.id, 'panels', page.panels[0].id, 'title']);
const editOnce = (index) =>
  index % 2
    ? writeChanges(screens, index, 'layout', [[titleKey, `Title ${index}`]])
    : writeChanges(screens, index, 'markers', [createMarker(`m${index}`, `Note ${index}`)]);
for (const rateHz of [0, 1, 10]) {
  latenciesMs.length = 0;
  const addedPercent = (rateHz ? await measureLoad(rateHz, editOnce) : await measureLoad(1)) - baselinePercent;
  const latency = rateHz ? `, ${latenciesMs.length} deliveries, the slowest in ${Math.max(...latenciesMs)} ms` : '';
  console.log(`${SCREEN_COUNT} screens, ${rateHz} edits a second: +${addedPercent.toFixed(1)}% of a core${latency}`);
  if (addedPercent > BUDGET_PERCENT) process.exitCode = 1;
}
for (const screen of screens) screen.terminate();
await relay.stop();
