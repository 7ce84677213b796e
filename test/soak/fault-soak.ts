/** Runs the relay with every feature on, in real time, through kills, unplugged radios and restarts of the cars' clocks. */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { TEAM_DOCUMENTS } from '../../src/team/documents';
import { MINUTE_US, MS_US } from '../../src/time/units';
import { isEqual } from '../../src/util/equality';
import { retryCheck } from './completeness';
import {
  checkDiskHistory,
  checkPageHistory,
  countLoggedAlarms,
  createHistoryClient,
  INGEST_MARGIN_US,
} from './fault-checks';
import { MAX_DISK_BYTES, startFaultHarness } from './fault-harness';
import { findGrowth, formatMetric, printHeadings, printRow, RELAY_METRICS, readRelayMetrics } from './metrics';

const DEFAULT_MINUTES = 20;
/** A shorter run would not fill the disk and the team's documents before the readings are checked. */
const MIN_MINUTES = 3;
/** A restart would hide a leak, so the relay is killed only in the first part of the run, and once at its end. */
const KILL_FRACTION = 0.3;
const UNCHECKED_FRACTION = 0.6;
const MIN_CHECKED_ROW_COUNT = 3;
const EDITS_PER_ROW = 10;
const EDIT_INTERVAL_MS = 900;
const PAGE_OUTAGE_MS = 2_000;
const CHECKED_HISTORY_US = 25 * MINUTE_US;
const KB = 1e3;

const METRICS = [
  ...RELAY_METRICS,
  { key: 'relayThreads', title: 'Relay threads', unit: 1_000 * KB, allowedGrowth: 2_000 * KB },
  { key: 'historyBytes', title: 'History (kB)', unit: KB, allowedGrowth: MAX_DISK_BYTES / 4 },
  { key: 'walBytes', title: 'Write-ahead log (kB)', unit: KB, allowedGrowth: MAX_DISK_BYTES / 16 },
  { key: 'teamBytes', title: 'Team files (kB)', unit: KB, allowedGrowth: 100 * KB, perEdit: 500 },
  { key: 'fileCount', title: 'Files', unit: 1, allowedGrowth: 0 },
];

/** With fewer checked rows, their minimums do not exclude transient buffers and requests, so the allowances are larger. */
const MIN_STEADY_ROW_COUNT = 9;
const SHORT_RUN_METRICS = METRICS.map((metric) => ({ ...metric, allowedGrowth: 2 * metric.allowedGrowth }));

function measureFiles(directory) {
  const getSize = (name) => statSync(join(directory, name), { throwIfNoEntry: false })?.size ?? 0;
  const teamFiles = readdirSync(join(directory, 'team'));
  return {
    historyBytes: getSize('history.db'),
    walBytes: getSize('history.db-wal'),
    teamBytes: teamFiles.reduce((sum, name) => sum + getSize(join('team', name)), 0),
    fileCount: readdirSync(directory).length + teamFiles.length,
  };
}

/** Returns the names of the faults. */
async function injectFaults(harness, row, killsRelay) {
  const faults = {
    kill: killsRelay ? harness.killRelay : undefined,
    unplug: row % 3 === 0 ? harness.replugSerialPort : undefined,
    'car clock': row % 4 === 2 ? () => harness.cars[0].restartClock() : undefined,
    'kart clock': row % 5 === 1 ? () => harness.cars[1].restartClock() : undefined,
    'page cut': row % 2 === 1 ? () => harness.proxy.cut(PAGE_OUTAGE_MS) : undefined,
  };
  const dueFaults = Object.entries(faults).filter(([, inject]) => inject);
  await Promise.all(
    dueFaults.map(([, inject], index) => setTimeout(((row * 377 + index * 911) % 1_500) + 1).then(inject)),
  );
  return dueFaults.map(([name]) => name);
}

async function editTeamState({ team }) {
  for (let count = 0; count < EDITS_PER_ROW; count++) {
    team.edit();
    await setTimeout(EDIT_INTERVAL_MS);
  }
}

/** Without eviction, level readings would prove nothing. */
async function checkLimitsReached(harness) {
  const { warnings } = await createHistoryClient(harness).fetchStatus();
  return [
    !warnings.some(({ code }) => code === 'evicting') && `The disk is not full: ${JSON.stringify(warnings)}`,
    harness.team.getMarkerEntryCount() < TEAM_DOCUMENTS.markers.maxCount && 'The markers are not at their limit.',
  ].filter(Boolean);
}

async function checkEndState(harness, span) {
  const { driver, page, team, webhook } = harness;
  const alarmCount = await countLoggedAlarms(harness);
  const pageNames = (await driver.getPages()).map(({ name }) => name);
  return [
    ...(await checkPageHistory(harness, span, ['lost'])).failures,
    ...(await page.evaluate('uncaughtErrors')).map((message) => `The page threw: ${message}`),
    !isEqual(pageNames, team.getPageNames()) &&
      `The page has the pages ${pageNames}, and the team ${team.getPageNames()}.`,
    (alarmCount === 0 || webhook.startCount < alarmCount) &&
      `The webhook received ${webhook.startCount} of the ${alarmCount} logged alarms.`,
  ].filter(Boolean);
}

export async function runFaultSoak({ minutes = DEFAULT_MINUTES }, addCleanup) {
  if (!(Number(minutes) >= MIN_MINUTES)) throw new Error(`--minutes must be at least ${MIN_MINUTES}`);
  const harness = await startFaultHarness(addCleanup);
  const startUs = Date.now() * MS_US;
  const getElapsedFraction = () => (Date.now() * MS_US - startUs) / (Number(minutes) * MINUTE_US);
  const totals = { sentCount: 0, lostCount: 0 };
  const [readings, rowFailures] = [[], []];
  let checkedUntilUs = startUs;
  const checkSamples = async (toUs) => {
    const span = { fromUs: checkedUntilUs, toUs };
    checkedUntilUs = toUs;
    const disk = await checkDiskHistory(harness, span);
    for (const key of Object.keys(totals)) totals[key] += disk[key];
    return [...disk.failures, ...(await checkPageHistory(harness, span, ['lost', 'pending'])).failures];
  };
  const appendRelayLog = (failures) => [...failures, `The relay's log ends:\n${harness.getRelay().getLog()}`];

  printHeadings(['Row', 'Faults', 'Sent', 'Lost', ...METRICS.map(({ title }) => title)]);
  for (let row = 1; getElapsedFraction() < 1 || readings.length < MIN_CHECKED_ROW_COUNT; row++) {
    const killsRelay = row % 2 === 0 && getElapsedFraction() < KILL_FRACTION;
    const [faults] = await Promise.all([injectFaults(harness, row, killsRelay), editTeamState(harness)]);
    const failures = [
      ...(await retryCheck(harness.team.checkConvergence)),
      ...(await checkSamples(Date.now() * MS_US - INGEST_MARGIN_US)),
    ];
    const reading = { ...(await readRelayMetrics(harness.getRelay().query)), ...measureFiles(harness.dataDirectory) };
    if (reading.historyBytes + reading.walBytes > MAX_DISK_BYTES) failures.push('The history exceeds --max-disk.');
    if (getElapsedFraction() > UNCHECKED_FRACTION) {
      const unreachedLimits = readings.length === 0 ? await checkLimitsReached(harness) : [];
      if (unreachedLimits.length === 0) readings.push({ ...reading, edits: row * EDITS_PER_ROW });
      else if (getElapsedFraction() > 1) return appendRelayLog(unreachedLimits);
    }
    const cells = METRICS.map((metric) => formatMetric(metric, reading[metric.key]));
    printRow([row, faults.join(', '), ...Object.values(totals), ...cells]);
    if (failures.length > 0) console.log(appendRelayLog(failures).join('\n'));
    rowFailures.push(...failures.map((text) => `Row ${row}: ${text}`));
  }

  await harness.killRelay();
  harness.stopCars();
  const endUs = Date.now() * MS_US;
  const pageSpan = { fromUs: Math.max(startUs, endUs - CHECKED_HISTORY_US), toUs: endUs };
  await setTimeout(INGEST_MARGIN_US / MS_US);
  const failures = [
    ...rowFailures,
    ...(await checkSamples(endUs)),
    ...(await retryCheck(harness.team.checkConvergence)),
    ...(await retryCheck(() => checkEndState(harness, pageSpan))),
    ...findGrowth(readings.length < MIN_STEADY_ROW_COUNT ? SHORT_RUN_METRICS : METRICS, readings, {
      firstCheckedRow: 1,
    }),
  ];
  console.log(`\nMemory is in MB. Of ${totals.sentCount} samples, ${totals.lostCount} are not on disk.`);
  return failures.length > 0 ? appendRelayLog(failures) : [];
}
