import { expect, test, vi } from 'vitest';
import { SubscriptionRegistry } from '../../../src/app/session/subscription-registry';

function createObservedRegistry() {
  const registry = new SubscriptionRegistry();
  const onChange = vi.fn();
  registry.changes.subscribe(onChange);
  return { registry, onChange };
}

test('combines the patterns of all owners, sorted and without duplicates or empty names', () => {
  const registry = new SubscriptionRegistry();
  registry.declare('layout', { patterns: ['speed', 'brake', ''] });
  registry.declare('analysis', { patterns: ['speed', 'cell_*'] });
  expect(registry.getPatterns()).toEqual(['brake', 'cell_*', 'speed']);
});

test("a declaration replaces only its owner's previous one, and fires a change", () => {
  const { registry, onChange } = createObservedRegistry();
  registry.declare('layout', { patterns: ['speed', 'brake'] });
  registry.declare('analysis', { patterns: ['speed'] });
  registry.declare('layout', { patterns: [] });
  expect(registry.getPatterns()).toEqual(['speed']);
  expect(onChange).toHaveBeenCalledTimes(3);
});

test('omits a name that a declared glob matches', () => {
  const registry = new SubscriptionRegistry();
  registry.declare('layout', { patterns: ['speed', 'can/speed'] });
  registry.declare('url', { patterns: ['*'] });
  expect(registry.getPatterns()).toEqual(['*', 'can/speed']);
});

test('omits a derived name, also if another owner declares it as a pattern', () => {
  const registry = new SubscriptionRegistry();
  registry.declare('analysis', { patterns: ['power', 'current'] });
  registry.declare('layout', { patterns: ['power'], derivedNames: ['power'] });
  expect(registry.getPatterns()).toEqual(['current']);
  registry.declare('layout', { patterns: [] });
  expect(registry.getPatterns()).toEqual(['current', 'power']);
});

test('is deferred until every deferral is released, and ignores a repeated release', () => {
  const { registry, onChange } = createObservedRegistry();
  expect(registry.isDeferred).toBe(false);
  const [releaseFirst, releaseSecond] = [registry.defer(), registry.defer()];
  releaseFirst();
  releaseFirst();
  expect(registry.isDeferred).toBe(true);
  expect(onChange).toHaveBeenCalledTimes(1);
  releaseSecond();
  expect(registry.isDeferred).toBe(false);
  expect(onChange).toHaveBeenCalledTimes(2);
});

test('passes a range request to its listeners without firing a change', () => {
  const { registry, onChange } = createObservedRegistry();
  const onRequest = vi.fn();
  registry.rangeRequests.subscribe(onRequest);
  registry.requestRange({ fromUs: 1, toUs: 2 });
  expect(onRequest.mock.calls).toEqual([[{ fromUs: 1, toUs: 2 }]]);
  expect(onChange).not.toHaveBeenCalled();
});
