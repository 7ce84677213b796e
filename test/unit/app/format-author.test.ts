import { expect, onTestFinished, test, vi } from 'vitest';
import { formatAttribution } from '../../../src/app/ui/format-author';

test('an attribution has the time once, and the date only for another day', () => {
  vi.setSystemTime(new Date(2027, 0, 10, 15));
  onTestFinished(() => vi.useRealTimers());
  const formatChange = (day) => formatAttribution({ author: '', atMs: new Date(2027, 0, day, 12, 15, 52).getTime() });
  expect(formatChange(10)).toBe('Someone, 12:15:52');
  expect(formatChange(9)).toBe('Someone, 2027-01-09 12:15:52');
});
