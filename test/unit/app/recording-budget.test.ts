import { expect, onTestFinished, test, vi } from 'vitest';
import { estimateBudgetBytes } from '../../../src/app/features/recording/budget';

test.each([
  [300e6, 150e6],
  [100e9, 1e9],
])('a browser quota of %d bytes gives a budget of %d', async (quota, expected) => {
  vi.stubGlobal('navigator', { storage: { estimate: async () => ({ quota }) } });
  onTestFinished(() => void vi.unstubAllGlobals());
  expect(await estimateBudgetBytes()).toBe(expected);
});
