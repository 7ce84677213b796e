import { expect, test, vi } from 'vitest';
import { Session } from '../../../src/app/session/session';
import { SessionManager } from '../../../src/app/session/session-manager';

const createSession = (isLive) => new Session(60e6, () => ({ isLive }));
const isClosed = (session) => session.closeSignal.aborted;

test('starts with the live session active, which stays open behind a log', () => {
  const [live, log] = [true, false].map(createSession);
  const sessions = new SessionManager(live);
  expect(sessions.active.getState()).toBe(live);
  sessions.activate(log);
  expect(sessions.active.getState()).toBe(log);
  expect([live, log].map(isClosed)).toEqual([false, false]);
});

test('closes a log when another session is activated, but not when it is activated again', () => {
  const [live, firstLog, secondLog] = [true, false, false].map(createSession);
  const sessions = new SessionManager(live);
  sessions.activate(firstLog);
  sessions.activate(firstLog);
  expect(isClosed(firstLog)).toBe(false);
  sessions.activate(secondLog);
  expect([firstLog, secondLog].map(isClosed)).toEqual([true, false]);
  sessions.activate(live);
  expect([live, secondLog].map(isClosed)).toEqual([false, true]);
});

test('notifies subscribers before it closes the previous session', () => {
  const [live, log] = [true, false].map(createSession);
  const sessions = new SessionManager(live);
  sessions.activate(log);
  const events = [];
  sessions.active.subscribe(() => events.push('activated'));
  log.closeSignal.addEventListener('abort', () => events.push('closed'));
  sessions.activate(live);
  expect(events).toEqual(['activated', 'closed']);
});

test('a session creates one analysis runner, and none once it is closed', () => {
  const [openLog, closedLog] = [false, false].map(createSession);
  const runner = {};
  const createRunner = vi.fn(() => runner);
  closedLog.close();
  for (const session of [openLog, openLog, closedLog]) session.startAnalysis(createRunner);
  expect(createRunner).toHaveBeenCalledTimes(1);
  expect(openLog.analysisRunner).toBe(runner);
  expect(closedLog.analysisRunner).toBeUndefined();
});
