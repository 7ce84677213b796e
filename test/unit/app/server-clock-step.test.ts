import { expect, it } from 'vitest';
import { Session } from '../../../src/app/session/session';
import { ServerClockFollower } from '../../../src/app/sources/live/server-clock-step';

const NOW_US = 1e15;
const STEP_US = -60e6;

it('moves the paused view and each recent marker once, even if another window has moved it', () => {
  const session = new Session(60e6, () => ({ isLive: true, nowUs: () => NOW_US }));
  const follower = new ServerClockFollower(session);
  const createMarkers = (...offsetsUs) =>
    offsetsUs.map((us, index) => ({ id: `${index}`, atUs: NOW_US + us, note: '' }));
  const pausedSpan = { fromUs: NOW_US - 9e6, toUs: NOW_US };
  session.view.setState({ pausedSpan, cursorUs: NOW_US - 5e6, markers: createMarkers(-1e6, -2e6, -5e9) });
  follower.update(0, NOW_US);
  session.view.setState({ markers: createMarkers(-1e6, STEP_US - 2e6, -5e9) });
  follower.update(STEP_US, NOW_US + STEP_US);
  expect(session.view.getState()).toMatchObject({
    pausedSpan: { fromUs: NOW_US + STEP_US - 9e6, toUs: NOW_US + STEP_US },
    cursorUs: NOW_US + STEP_US - 5e6,
    markers: createMarkers(STEP_US - 1e6, STEP_US - 2e6, -5e9),
  });
});
