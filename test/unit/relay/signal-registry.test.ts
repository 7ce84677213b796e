import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { SignalRegistry } from '../../../src/relay/history/signal-registry';
import { DEFAULT_LIMITS } from '../../../src/relay/limits';

function countAcceptedSignals(registry, vehicle, signalCount) {
  const results = Array.from({ length: signalCount }, (_, index) => registry.registerSignal(vehicle, `s${index}`));
  return results.filter((result) => typeof result !== 'string').length;
}

test('a vehicle with 101,000 names loses only its own, and keeps those that it had', () => {
  const registry = new SignalRegistry(DEFAULT_LIMITS);
  const speedEntry = registry.registerSignal('faulty', 'speed');
  expect(countAcceptedSignals(registry, 'faulty', 101_000)).toBe(9999);
  expect(countAcceptedSignals(registry, 'healthy', 436)).toBe(436);
  expect(registry.registerSignal('faulty', 'speed')).toBe(speedEntry);
  expect(registry.registerSignal('faulty', 'other')).toBe('too_many_vehicle_signals');
});

test('in any order of arrival, a vehicle within its equal share of maxSignals has no signal rejected', async () => {
  const property = fc.property(fc.array(fc.nat(3), { maxLength: 100, size: 'max' }), (vehicleIndexes) => {
    const registry = new SignalRegistry({ ...DEFAULT_LIMITS, maxSignals: 20, maxVehicleSignals: 15 });
    const requestedCounts = [0, 0, 0, 0];
    for (const index of vehicleIndexes) {
      registry.registerSignal(String(index), `s${requestedCounts[index]++}`);
      const { vehicles } = registry.getCatalogue(0);
      expect(vehicles.flatMap(({ signals }) => signals)).toHaveLength(registry.signalCount);
      expect(registry.signalCount).toBeLessThanOrEqual(20);
      for (const [id, requestedCount] of requestedCounts.entries()) {
        const signalCount = vehicles.find((vehicle) => vehicle.id === String(id))?.signals.length ?? 0;
        expect(signalCount).toBeGreaterThanOrEqual(Math.min(requestedCount, 5));
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
