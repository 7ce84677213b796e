import { setTimeout as sleep } from 'node:timers/promises';

const createOutageScenario =
  (seconds) =>
  ({ forEachProxy }) =>
    forEachProxy((proxy) => proxy.cut(seconds * 1000));

const SCENARIOS = {
  'Healthy for 20 s': () => sleep(20_000),
  '1 s outage': createOutageScenario(1),
  '10 s outage': createOutageScenario(10),
  '45 s outage': createOutageScenario(45),
  '3 s stall': ({ forEachProxy }) => forEachProxy((proxy) => proxy.stall(3000)),
  'Dead socket for 5 s': ({ forEachProxy }) => forEachProxy((proxy) => proxy.silence(5000)),
  async 'Three bursts of 1,000'({ car }) {
    for (let burst = 0; burst < 3; burst++) {
      await sleep(1000);
      car.publishBurst(1000);
    }
  },
};

async function runOutageThenThrottle({ forEachProxy }) {
  await forEachProxy((proxy) => proxy.cut(45_000));
  await forEachProxy((proxy) => proxy.throttle(1_250_000));
}

/**
 * The long fault scenarios that the client and the page are measured in, as `[samples/s, name, injectFault]`, filtered
 * by `filterText`.
 */
export const findScenarios = (filterText = '') =>
  [
    ...[2000, 5000].flatMap((rate) =>
      Object.entries(SCENARIOS).map(([name, injectFault]) => [rate, name, injectFault]),
    ),
    [2000, '45 s outage, then 10 Mbit/s', runOutageThenThrottle],
  ].filter(([rate, name]) => `${rate} ${name}`.includes(filterText));

export const formatNumber = (value) => value.toLocaleString('en');
export const formatErrorCounts = ({ lost, repeated }) => `${formatNumber(lost)} / ${formatNumber(repeated)}`;
