/** `npm run bench kills [KILLS] [SAMPLES_PER_SECOND]` sends SIGKILL to a loaded relay, and fails if it loses too much. */
import { MS_US, SECOND_US } from '../../src/time/units';
import { runKills } from '../support/kill-run';

const [killCount = 50, samplesPerSecond = 10_000] = process.argv.slice(2).map(Number);
// The uptimes spread the kills over the phases of writing, and of compacting what the last kill left.
const { kills, ...counts } = await runKills({
  killCount,
  samplesPerSecond,
  getUptimeMs: (killIndex) => 1200 + ((killIndex * 137) % 800),
});
const getMaxMs = (field) => Math.round(Math.max(...kills.map((kill) => kill[field])) / MS_US);
console.table({
  ...counts,
  'kills reported as missing': kills.filter(({ isReported }) => isReported).length,
  'oldest lost sample, ms before its kill': getMaxMs('lostUs'),
  'earliest missing span, ms before its kill': getMaxMs('missingUs'),
});
const wrongCount = counts.unreportedCount + counts.duplicateCount + counts.changedCount;
if (wrongCount > 0 || kills.some(({ isReported, lostUs }) => !isReported || lostUs > SECOND_US)) process.exitCode = 1;
