import { act } from '@testing-library/react';
import { createLogSession, showLog } from '../../src/app/sources/log/show-log';
import { createColumns } from '../../src/series/columns';
import type { RenderedApp } from './render-app';

export const LOG_START_US = 1_700_000_000_000_000;

/** Opens a log of 60 s at 1 Hz. Each of `signals` returns its value at `timeS`. */
export async function openLog(
  app: RenderedApp,
  signals: Record<string, (timeS: number) => number>,
  lapMarksS: number[] = [],
) {
  const session = createLogSession(app.sessions, 'run.csv', []);
  const timesS = Array.from({ length: 61 }, (_, index) => index);
  const toUs = (timeS: number) => LOG_START_US + timeS * 1e6;
  session.merge({
    vehicle: 'logger',
    clock: { offsetUs: 0, segments: [] },
    signals: Object.entries(signals).map(([name, getValue]) => ({
      name,
      columns: createColumns(timesS.map(toUs), timesS.map(getValue)),
    })),
  });
  const descriptions = new Map([['logger', { lapMarksUs: lapMarksS.map(toUs) }]]);
  await act(() =>
    showLog(app, session, { descriptions, coverage: [], persistedState: {} }, new AbortController().signal),
  );
  return session;
}

export function closeLog({ sessions }: RenderedApp): void {
  act(() => sessions.activate(sessions.live));
}
