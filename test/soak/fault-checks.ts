/** Accounts for every sample, on the relay's disk and on the page, and for every alarm. */
import { RelayHistoryClient } from '../../src/client/servers/relay/history-client';
import { ALARMS_PATH } from '../../src/protocol/alarms';
import { SECOND_US } from '../../src/time/units';

/** A sample that was sent in a span is ingested within this time after it. */
export const INGEST_MARGIN_US = 5 * SECOND_US;

function sumResults(results, prefix) {
  const sum = (key) => results.reduce((total, result) => total + result[key], 0);
  // The signals of one car fail alike.
  const failures = results.flatMap((result) => result.failures).slice(0, 3);
  return { sentCount: sum('sentCount'), lostCount: sum('lostCount'), failures: failures.map((text) => prefix + text) };
}

export const createHistoryClient = (harness) => new RelayHistoryClient({ baseUrl: harness.getRelay().url });

/** Checks every signal of the messages that were sent in `span`. */
export async function checkDiskHistory(harness, span) {
  const results = [];
  for (const car of harness.cars) {
    const valuesByName = new Map(car.signalNames.map((name) => [name, []]));
    const query = { vehicle: car.id, fromUs: span.fromUs - SECOND_US, toUs: Date.now() * 1000 };
    const range = await createHistoryClient(harness).fetchSamples(query, ({ name, values }) => {
      valuesByName.get(name)?.push(...values);
    });
    const unconfirmedSpan = { fromUs: range.toUs, toUs: query.toUs };
    for (const [name, values] of valuesByName)
      results.push(car.checkSignal(name, values, span, [...(range.missing ?? []), unconfirmedSpan]));
  }
  return sumResults(results, 'On disk, ');
}

/** Checks the signal that the page shows. A sample may be absent where the page's coverage has one of `states`. */
export async function checkPageHistory({ cars, driver }, span, states) {
  const results = [];
  for (const car of cars) {
    const readPage = (pageDriver, id) => [pageDriver.getSamples(id, ['s0'])[0]?.[1] ?? [], pageDriver.getCoverage()];
    const [samples, coverage] = await driver.evaluate(readPage, car.id);
    const reportedSpans = coverage
      .flatMap(({ vehicleId, spans }) => (vehicleId === car.id ? spans : []))
      .filter(({ state }) => states.includes(state));
    results.push(
      car.checkSignal(
        's0',
        samples.map(([, value]) => value),
        span,
        reportedSpans,
        !states.includes('pending'),
      ),
    );
  }
  return sumResults(results, 'On the page, ');
}

export async function countLoggedAlarms(harness) {
  return (await (await fetch(harness.getRelay().url + ALARMS_PATH)).json()).alarms.length;
}
