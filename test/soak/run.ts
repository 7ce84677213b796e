/** `npm run soak`. See docs/endurance.md. */
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { runFaultSoak } from './fault-soak';
import { runPageSoak } from './page-soak';

const MAX_RUN_MS = 3_600_000;

const { values: options } = parseArgs({
  options: {
    real: { type: 'boolean' },
    faults: { type: 'boolean' },
    minutes: { type: 'string' },
    rows: { type: 'string' },
    snapshots: { type: 'string' },
  },
});

const cleanups = [];
const timedOut = setTimeout(MAX_RUN_MS, ['The soak did not end within an hour.'], { ref: false });
const interrupted = new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => resolve(['The soak was interrupted.']));
});
const finished = (options.faults ? runFaultSoak : runPageSoak)(options, (cleanup) => cleanups.unshift(cleanup));
const failures = await Promise.race([finished, timedOut, interrupted]).catch((error) => [error.stack]);
console.log(
  failures.length > 0
    ? `FAILED\n${failures.join('\n')}`
    : 'Passed: no metric grew beyond its allowance, and every sample is accounted for.',
);
for (const cleanup of cleanups) await cleanup();
process.exit(failures.length > 0 ? 1 : 0);
