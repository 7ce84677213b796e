import { expect, it } from 'vitest';
import { SimulatedNetwork } from '../../support/simulated-network';

/** Runs a client, closes it for `closedSec`, and starts another from its coverage. */
function simulateReload(
  closedSec,
  { patterns = ['*'], laterPatterns = patterns, beforeClose = (_network, _car) => {} } = {},
) {
  const network = new SimulatedNetwork();
  const car = network.addCar();
  const startUs = network.nowUs;
  network.connect([{ vehicle: 'car', patterns }], { firstWindowUs: 5e6 });
  network.runFor(40);
  beforeClose(network, car);
  const coverage = network.client.getCoverage();
  network.client.close();
  network.runFor(closedSec);
  network.connect([], { firstWindowUs: 5e6 }).restoreCoverage(coverage);
  network.client.subscribe([{ vehicle: 'car', patterns: laterPatterns }]);
  network.runFor(10);
  return { network, startUs };
}

it('backfills the time while closed, even beyond the first window, and does not refetch restored spans', () => {
  const { network, startUs } = simulateReload(30);
  expect(network.countDeliveryErrors(startUs).lost).toBe(0);
  expect(network.getCoverageSeconds()).toMatchObject({ pending: 0, lost: 0, silent: 0 });
  expect(network.getCoverageSeconds().backfilled).toBeCloseTo(30, -0.5);
  expect(network.getCoverageSeconds().live).toBeCloseTo(50, -0.5);
  // Four signals at 20 Hz, and an overlap of under three seconds.
  expect(network.countDeliveryErrors(startUs).repeated).toBeLessThan(4 * 20 * 3);
});

it('marks as lost the part of the time while closed that the server has evicted', () => {
  const { network } = simulateReload(100);
  expect(network.getCoverageSeconds().lost).toBeCloseTo(40, -0.7);
  expect(network.getCoverageSeconds().backfilled).toBeCloseTo(60, -0.7);
  const lost = network.client.getCoverage()[0].spans.find(({ kind }) => kind === 'lost');
  expect(network.countDeliveryErrors(lost.toUs).lost).toBe(0);
});

it("restores the car's silences, and requests the spans that were still pending", () => {
  const beforeClose = (network: SimulatedNetwork, car) => {
    car.isOn = false;
    network.runFor(10);
    car.isOn = true;
    network.runFor(10);
    network.runOutage('cut', 10);
  };
  const { network, startUs } = simulateReload(5, { beforeClose });
  expect(network.getCoverageSeconds().silent).toBeCloseTo(10, -0.5);
  expect(network.countDeliveryErrors(startUs).lost).toBe(0);
});

it('confirms no history for a pattern that the earlier client did not have', () => {
  const { network, startUs } = simulateReload(20, { patterns: ['a'], laterPatterns: ['a', 'b'] });
  const getCoverageStartUs = (name) =>
    network.client.getCoverage().find(({ pattern }) => pattern === name).spans[0].fromUs - startUs;
  expect(getCoverageStartUs('a')).toBeLessThan(1e6);
  expect(getCoverageStartUs('b')).toBeGreaterThan(54e6);
});

it("requests from the earlier client's start if that client had confirmed nothing", () => {
  const network = new SimulatedNetwork();
  network.addCar();
  const fromUs = network.nowUs + 5e6;
  network.runFor(40);
  const spans = [{ fromUs, toUs: fromUs + 2e6, kind: 'lost' }];
  network.connect([], { firstWindowUs: 5e6 }).restoreCoverage([{ vehicle: 'car', pattern: '*', spans }]);
  network.client.subscribe([{ vehicle: 'car', patterns: ['*'] }]);
  network.runFor(10);
  expect(network.countDeliveryErrors(fromUs).lost).toBe(0);
});
