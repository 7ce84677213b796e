/** The soak's metrics, and how much each may grow. */
import { MAX_LAPS } from '../../src/analysis/laps/boundaries';
import { MAX_BUDGET_BYTES } from '../../src/app/features/recording/budget';
import { BYTES_PER_SAMPLE } from '../../src/series/columns';
import { VEHICLES } from './cars';

const MB = 1e6;
/** Five signals of each car raise alarms, and the alarm log retains 200 events per signal. */
const TABLE_LIMITS = { laps: VEHICLES.length * MAX_LAPS, alarms: VEHICLES.length * 5 * 200 };

export const RELAY_METRICS = [
  { key: 'relayHeap', title: 'Relay heap', unit: MB, allowedGrowth: 1 * MB },
  { key: 'relayBuffers', title: 'Relay buffers', unit: MB, allowedGrowth: 1 * MB },
  { key: 'relayResident', title: 'Relay resident', unit: MB, allowedGrowth: 30 * MB },
  { key: 'relayReserve', title: 'Relay reserve', unit: MB, allowedGrowth: 64 * MB },
  { key: 'relayHandles', title: 'Relay handles', unit: 1, allowedGrowth: 6 },
  { key: 'relayDescriptors', title: 'Relay descriptors', unit: 1, allowedGrowth: 4 },
];

/**
 * `perLap` and `perSample` add to `allowedGrowth` in a run that is too short to fill the lap table, the history and the
 * recording quota. A longer run checks a metric with `dependsOnTables` only once the lap table and the alarm log are
 * full.
 */
export const METRICS = [
  { key: 'laps', title: 'Laps', unit: 1, allowedGrowth: 0, perLap: 1, dependsOnTables: true },
  { key: 'alarms', title: 'Alarms', unit: 1, allowedGrowth: 0, perLap: 3, dependsOnTables: true },
  { key: 'pageHeap', title: 'Page heap', unit: MB, allowedGrowth: 1 * MB, perLap: 1_500, dependsOnTables: true },
  { key: 'pageBuffers', title: 'Page buffers', unit: MB, allowedGrowth: 1 * MB, perSample: 45 },
  { key: 'workerHeap', title: 'Worker heap', unit: MB, allowedGrowth: 0.5 * MB },
  { key: 'workerBuffers', title: 'Worker buffers', unit: MB, allowedGrowth: 0.5 * MB },
  { key: 'nodes', title: 'DOM nodes', unit: 1, allowedGrowth: 200, perLap: 25 },
  { key: 'listeners', title: 'Listeners', unit: 1, allowedGrowth: 60 },
  {
    key: 'stored',
    title: 'Stored',
    unit: MB,
    allowedGrowth: 0.2 * MB,
    perLap: 150,
    perSample: 25,
    dependsOnTables: true,
  },
  { key: 'disk', title: 'On disk', unit: MB, allowedGrowth: 10 * MB, perSample: 40 },
  ...RELAY_METRICS,
];

/** Runs in the page. Calls `work` with the recordings database, which the recorder must already have created. */
async function withDatabase(work, value) {
  const awaitRequest = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const database = await awaitRequest(indexedDB.open('pitwall-recordings'));
  return work(database, awaitRequest, value).finally(() => database.close());
}

const evaluateWithDatabase = (page, work, value = 0) => page.evaluate(`(${withDatabase})(${work}, ${value})`);

/** The quota is not configurable, so this fills all but `freeBytes` of it with a pinned recording. */
export function reduceRecordingQuota(page, freeBytes) {
  const putFillerRecording = (database, awaitRequest, samples) => {
    const recording = { id: 'filler', server: '', name: '', isKept: true, vehicles: [], samples, fromUs: 0, toUs: 1 };
    const store = database.transaction('recordings', 'readwrite').objectStore('recordings');
    return awaitRequest(store.put({ ...recording, writtenAtMs: 0 }));
  };
  return evaluateWithDatabase(page, putFillerRecording, Math.floor((MAX_BUDGET_BYTES - freeBytes) / BYTES_PER_SAMPLE));
}

/** Runs in the page. Returns the total size of all object stores, `localStorage` and `sessionStorage`. */
async function measureStoredBytes(database, awaitRequest) {
  let bytes = JSON.stringify([localStorage, sessionStorage]).length;
  const countBinaryBytes = (_, value) => {
    if (!ArrayBuffer.isView(value)) return value instanceof Map ? [...value] : value;
    bytes += value.byteLength;
  };
  for (const name of database.objectStoreNames) {
    const text = JSON.stringify(
      await awaitRequest(database.transaction(name).objectStore(name).getAll()),
      countBinaryBytes,
    );
    bytes += text.length;
  }
  return bytes;
}

async function measureHeap({ send }) {
  for (let pass = 0; pass < 2; pass++) await send('HeapProfiler.collectGarbage');
  const { usedSize, embedderHeapUsedSize, backingStorageSize } = await send('Runtime.getHeapUsage');
  return [usedSize + embedderHeapUsedSize, backingStorageSize];
}

export async function readRelayMetrics(queryRelay) {
  const { heapUsed, heapTotal, external, rss, handles, descriptors, threadsUsed, threadsReserve } =
    await queryRelay('memory');
  return {
    ...{ relayHeap: heapUsed, relayBuffers: external, relayHandles: handles, relayDescriptors: descriptors },
    // V8's unused heap reserve varies by tens of megabytes between readings.
    relayResident: rss - (heapTotal - heapUsed) - threadsReserve,
    relayThreads: threadsUsed,
    relayReserve: heapTotal - heapUsed,
  };
}

export async function readMetrics({ page, driver, worker, queryRelay }) {
  // This also waits for any write in progress, whose buffers would inflate the heap measurement.
  const stored = await evaluateWithDatabase(page, measureStoredBytes);
  const [pageHeap, pageBuffers] = await measureHeap(page);
  const [workerHeap, workerBuffers] = await measureHeap(worker);
  const { nodes, jsEventListeners } = await page.send('Memory.getDOMCounters');
  const { lapCount, alarmCount } = await driver.getAnalysisCounts();
  return {
    ...{ pageHeap, pageBuffers, workerHeap, workerBuffers, nodes, listeners: jsEventListeners },
    ...(await readRelayMetrics(queryRelay)),
    stored,
    laps: lapCount,
    alarms: alarmCount,
    disk: (await page.evaluate('navigator.storage.estimate()')).usage,
  };
}

export const printRow = (cells) => console.log(`| ${cells.join(' | ')} |`);

export function printHeadings(headings) {
  printRow(headings);
  printRow(headings.map(() => '---:'));
}

export const formatMetric = ({ unit }, value) => (value / unit).toFixed(unit === 1 ? 0 : 1);

/**
 * Empty tables would show no growth either, so a day-long run must fill them and a shorter run must add a row to each.
 */
export function checkTableSizes(readings, { tablesFullRow }) {
  const reading = readings.at(tablesFullRow ? tablesFullRow - 1 : -1);
  return Object.entries(TABLE_LIMITS).flatMap(([key, limit]) =>
    reading[key] >= (tablesFullRow ? limit : 1) ? [] : `The page has only ${reading[key]} ${key}.`,
  );
}

/**
 * Returns a failure message for each metric that grew too much from the first third of the readings to the last. It
 * compares minimums, since transient work raises single readings and a leak raises all of them.
 */
export function findGrowth(metrics, readings, { firstCheckedRow, tablesFullRow }) {
  const getMinimum = (subset, key) => Math.min(...subset.map((reading) => reading[key]));
  return metrics.flatMap((metric) => {
    const { allowedGrowth, perLap = 0, perSample = 0, perEdit = 0, dependsOnTables } = metric;
    const checkedReadings = readings.slice((dependsOnTables && tablesFullRow ? tablesFullRow : firstCheckedRow) - 1);
    const thirdLength = Math.ceil(checkedReadings.length / 3);
    const getGrowth = (key) =>
      getMinimum(checkedReadings.slice(-thirdLength), key) - getMinimum(checkedReadings.slice(0, thirdLength), key);
    const rates = tablesFullRow ? {} : { laps: perLap, published: perSample, edits: perEdit };
    const allowed = Object.entries(rates).reduce(
      (sum, [key, rate]) => sum + (rate && rate * getGrowth(key)),
      allowedGrowth,
    );
    const growth = getGrowth(metric.key);
    const amounts = `${formatMetric(metric, growth)}, and may grow by ${formatMetric(metric, allowed)}`;
    return growth <= allowed ? [] : `${metric.title} grew by ${amounts}.`;
  });
}
