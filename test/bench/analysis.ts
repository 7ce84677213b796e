/**
 * Measures 50 math channels and 200 alarm rules on 4,800 samples a second. Usage: `npm run bench analysis`. Only the
 * engine's calls are timed, by the process's CPU time.
 */
import { VehicleAnalysis } from '../../src/analysis';
import { createColumns } from '../../src/series/columns';
import { Series } from '../../src/series/series';
import { createCircularTrack } from '../support/analysis';

const START_US = 1_800_000_000_000_000;
/** The page updates the analysis once per worker message, at most 22 times a second. */
const UPDATES_PER_SECOND = 25;
const track = createCircularTrack(280);
const createWave = (phase) => (seconds) => 50 + 50 * Math.sin(seconds / 3 + phase) + Math.sin(seconds * 97);
const createArray = (count, createItem) => Array.from({ length: count }, (_, index) => createItem(index));

/** 45 signals at 100 Hz, 128 cells at 2 Hz, GPS at 20 Hz and a state at 4 Hz, in frames whose times differ. */
const SIGNALS = [
  ...createArray(45, (index) => ({
    name: `s${index}`,
    rateHz: 100,
    offsetUs: (index % 9) * 1_100,
    getValue: createWave(index),
  })),
  ...createArray(128, (index) => ({
    name: `cell_${index}`,
    rateHz: 2,
    offsetUs: (index >> 2) * 900,
    getValue: createWave(index / 40),
  })),
  ...[
    ['lat', 'latitude'],
    ['lon', 'longitude'],
  ].map(([name, part]) => ({
    name,
    rateHz: 20,
    offsetUs: 0,
    getValue: (seconds) => track.getPosition(seconds / 70)[part],
  })),
  { name: 'state', rateHz: 4, offsetUs: 0, getValue: () => 1 },
];

const getSignalName = (index) => `s${index % 45}`;
const expressions = [
  ...createArray(20, (index) => `${getSignalName(index)} * ${getSignalName(index + 7)} / 100`),
  ...createArray(
    6,
    (index) => `c${index} > 40 && bit(state, 0) ? hypot(${getSignalName(index + 20)}, c${index + 1}) : 0`,
  ),
  ...createArray(5, (index) => `integral(c${index}) / 3600`),
  ...createArray(5, (index) => `derivative(${getSignalName(index + 30)}, 0.1)`),
  ...createArray(5, (index) => `moving_mean(c${index + 5}, ${1 + 2 * index})`),
  ...createArray(5, (index) => `lowpass(${getSignalName(index + 35)}, 2)`),
  ...['max', 'min', 'mean', 'sum'].map((aggregate) => `${aggregate}("cell_*")`),
];
const createRule = (id, fields) => ({ id, name: id, severity: 'warning', ...fields });
const config = {
  channels: expressions.map((expression, index) => ({ name: `c${index}`, expression })),
  alarms: [
    ...createArray(90, (index) =>
      createRule(`limit ${index}`, {
        kind: 'limit',
        signal: getSignalName(index),
        above: 90 + index / 5,
        hysteresis: 3,
        holdMs: 100,
      }),
    ),
    ...createArray(50, (index) =>
      createRule(`channel ${index}`, { kind: 'limit', signal: `c${index}`, above: 95, hysteresis: 3, gate: 's0 > 10' }),
    ),
    ...createArray(40, (index) =>
      createRule(`expression ${index}`, {
        kind: 'expression',
        expression: `abs(${getSignalName(index)} - ${getSignalName(index + 3)}) > 98`,
        holdMs: 200,
      }),
    ),
    ...createArray(19, (index) =>
      createRule(`quiet ${index}`, { kind: 'no-data', signal: getSignalName(index), seconds: 2 }),
    ),
    createRule('cells', { kind: 'limit', signal: 'cell_*', above: 99, hysteresis: 3 }),
  ],
  laps: {
    source: track.line,
    figures: createArray(6, (index) => ({ signal: `c${index}`, statistic: 'max' })),
    traceSignals: ['s0', 's1'],
    budget: { signal: 'c26', statistic: 'change' },
  },
};

const getCpuMs = () => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1_000;
};

const signals = new Map(SIGNALS.map(({ name }) => [name, new Series()]));
const analysis = new VehicleAnalysis(signals);
let nowS = 0;
let calls = [];

function mergeSamples(fromS, toS) {
  for (const { name, rateHz, offsetUs, getValue } of SIGNALS) {
    const [first, end] = [fromS, toS].map((seconds) => Math.max(0, Math.ceil((seconds - offsetUs / 1e6) * rateHz)));
    const timesUs = createArray(end - first, (index) => ((first + index) * 1e6) / rateHz + offsetUs);
    signals.get(name).merge(
      createColumns(
        timesUs.map((timeUs) => START_US + timeUs),
        timesUs.map((timeUs) => getValue(timeUs / 1e6)),
      ),
    );
  }
}

/**
 * Times `work`. Garbage collector threads inflate CPU time and other processes inflate wall time, so `pauseMs` is the
 * smaller of the two.
 */
function timeCall(work) {
  const [startCpuMs, startMs] = [getCpuMs(), performance.now()];
  const result = work();
  const usedMs = getCpuMs() - startCpuMs;
  calls.push({ usedMs, pauseMs: Math.min(usedMs, performance.now() - startMs) });
  return result;
}

/** Merges and analyses one frame of live samples. Returns whether work remains. */
function runFrame() {
  const fromS = nowS;
  nowS += 1 / UPDATES_PER_SECOND;
  mergeSamples(fromS, nowS);
  return timeCall(() => analysis.update(START_US + nowS * 1e6));
}

function catchUp() {
  while (runFrame());
}

function measureScenario(name, scenario) {
  calls = [];
  const fromS = nowS;
  scenario();
  const usedMs = calls.reduce((sum, call) => sum + call.usedMs, 0);
  const pauses = calls.map(({ pauseMs }) => pauseMs).sort((a, b) => a - b);
  const durationS = nowS - fromS;
  const [cpuPercent, duration] =
    durationS > 0 ? [`${(usedMs / durationS / 10).toFixed(1)}%`, `${durationS.toFixed(1)} s`] : ['', ''];
  console.log(
    `| ${name} | ${duration} | ${usedMs.toFixed(0)} ms | ${cpuPercent} | ${pauses[Math.floor(pauses.length * 0.99)].toFixed(1)} ms | ${pauses.at(-1).toFixed(1)} ms |`,
  );
}

const createLiveScenario = (seconds) => () => createArray(seconds * UPDATES_PER_SECOND, runFrame);

console.log(
  '| Case | Lasts | CPU | Of a core | Call, 99th percentile | Longest call |\n| --- | --- | --- | --- | --- | --- |',
);
measureScenario('Configure', () => timeCall(() => analysis.configure(config)));
createLiveScenario(20)();
measureScenario('Live', createLiveScenario(60));

const outageS = nowS;
nowS += 45;
const outage = { fromUs: START_US + outageS * 1e6, toUs: START_US + nowS * 1e6 };
analysis.setMissingSpans([outage]);
createLiveScenario(1)();
measureScenario('A 45 s backfill in one batch', () => {
  mergeSamples(outageS, outageS + 45);
  analysis.setMissingSpans([]);
  catchUp();
});

mergeSamples(nowS, 1_800);
nowS = 1_800;
while (analysis.update(START_US + nowS * 1e6, 100));
measureScenario('Live, with 30 min loaded', createLiveScenario(30));
measureScenario('A new integral over 30 min', () => {
  timeCall(() =>
    analysis.configure({ ...config, channels: [...config.channels, { name: 'new', expression: 'integral(s3 * s4)' }] }),
  );
  catchUp();
});
measureScenario('Evicting the oldest minute', () => {
  const span = { fromUs: Number.NEGATIVE_INFINITY, toUs: START_US + 60e6 };
  timeCall(() => {
    analysis.beginEviction(span);
    for (const series of signals.values()) series.remove(span);
    analysis.endEviction();
  });
});
measureScenario('Saving', () => timeCall(() => analysis.serialize()));
measureScenario('Reading alarm summaries, events, laps and budget', () =>
  createArray(20, () =>
    timeCall(() => [
      analysis.getAlarmSummaries(),
      analysis.getAlarmEvents(),
      analysis.getFinishedLaps(),
      analysis.getBudget(),
    ]),
  ),
);
console.log(
  `\n${analysis.channels.size} channels, ${analysis.getAlarmEvents().length} alarm events, ${analysis.getFinishedLaps().length} laps.`,
);
