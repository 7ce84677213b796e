/** Markers, acknowledgements and pinned laps, across reloads and windows. A second session is a second window or a reload. */
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { IncrementalAnalysisRunner } from '../../src/app/analysis-runner/incremental-runner';
import { openServerEdits } from '../../src/app/analysis-runner/stored-edits';
import { getLogLapKey } from '../../src/app/features/laps/log-lap-key';
import { createReferenceStore, storeReferenceLap } from '../../src/app/features/laps/reference-store';
import { persistMarkers } from '../../src/app/session/markers';
import { addServerMarkers, openServerMarkers } from '../../src/app/session/server-markers';
import { Session } from '../../src/app/session/session';
import { ServerClockFollower } from '../../src/app/sources/live/server-clock-step';
import { getValues } from '../../src/app/storage/entries';
import { createColumns } from '../../src/series/columns';
import { MINUTE_US, SECOND_US } from '../../src/time/units';
import releasedStorage from '../support/fixtures/stored-formats/web-storage.json';

const SERVER = 'http://relay';
const NOW_US = 1_800_000_000 * SECOND_US;
const HISTORY_S = 70;

beforeEach(() => void vi.spyOn(window, 'addEventListener'));
afterEach(() => {
  // A window that still listened would write its entries into the next test's storage.
  for (const [type, listener] of vi.mocked(window.addEventListener).mock.calls)
    window.removeEventListener(type, listener);
  vi.restoreAllMocks();
  localStorage.clear();
});

function dispatchStorageEvents(): void {
  for (const key of Object.keys(localStorage)) window.dispatchEvent(new StorageEvent('storage', { key }));
}

function createSession() {
  const source = { isLive: true, nowUs: () => NOW_US, getAvailableRange: () => ({ fromUs: 0, toUs: NOW_US }) };
  const session = new Session(60 * SECOND_US, () => source);
  onTestFinished(() => session.close());
  return session;
}

/** Merges 10 Hz samples of the last `HISTORY_S` seconds. `errorUs` is the error of the session's clock offset. */
function mergeHistory(session, signalFunctions, offsetUs = 0, errorUs = 0) {
  const timesS = Array.from({ length: HISTORY_S * 10 + 1 }, (_, index) => index / 10);
  const timesUs = timesS.map((timeS) => NOW_US - offsetUs + Math.round((timeS - HISTORY_S) * SECOND_US));
  const signals = Object.entries(signalFunctions).map(([name, getValue]) => ({
    name,
    columns: createColumns(timesUs, timesS.map(getValue)),
  }));
  session.merge({ vehicle: 'car', clock: { offsetUs: offsetUs + errorUs, segments: [] }, signals });
  return session.telemetry.getState().vehicles.get('car');
}

describe('markers', () => {
  function openWindow(server = SERVER) {
    const session = createSession();
    persistMarkers(session, openServerMarkers(server, vi.fn()));
    const getMarkers = () => session.view.getState().markers;
    const setMarker = (id, note, atUs = NOW_US) =>
      session.view.setState({ markers: [...getMarkers().filter((marker) => marker.id !== id), { id, atUs, note }] });
    const getNotes = () => Object.fromEntries(getMarkers().map(({ id, note }) => [id, note]));
    return { ...session, setMarker, getNotes };
  }

  test('are stored at once without a recording, for their own server only', () => {
    openWindow().setMarker('a', 'Kerb');
    expect([openWindow().getNotes(), openWindow('http://other').getNotes()]).toEqual([{ a: 'Kerb' }, {}]);
  });

  test("keep one window's note when another adds a marker, in both windows and in the recording", () => {
    const [first, second] = [openWindow(), openWindow()];
    first.setMarker('a', '');
    dispatchStorageEvents();
    const staleState = second.persistedState.save().markers;
    first.setMarker('a', 'Kerb');
    second.setMarker('b', 'Box');
    dispatchStorageEvents();
    const recorded = second.persistedState.merge('markers', first.persistedState.save().markers, staleState);
    const otherBrowser = openWindow('http://other');
    otherBrowser.persistedState.restore({ markers: recorded });
    for (const { getNotes } of [first, second, otherBrowser]) expect(getNotes()).toEqual({ a: 'Kerb', b: 'Box' });
  });

  test("move once when the server's clock steps, although each window applies the step", () => {
    const windows = [openWindow(), openWindow()];
    windows[0].setMarker('a', '');
    const followers = windows.map((session) => new ServerClockFollower(session));
    for (const stepUs of [0, -MINUTE_US]) {
      for (const follower of followers) {
        follower.update(stepUs, NOW_US + stepUs);
        dispatchStorageEvents();
      }
    }
    for (const { view } of [...windows, openWindow()]) expect(view.getState().markers[0].atUs).toBe(NOW_US - MINUTE_US);
  });

  test('of a recording stay deleted or edited when it is restored again', () => {
    const markers = ['a', 'b'].map((id) => ({ id, atUs: NOW_US, note: 'Old' }));
    const [first, state] = [openWindow(), { markers: { version: 1, markers, removedIds: [] } }];
    first.persistedState.restore(state);
    first.view.setState({ markers: [{ ...markers[1], note: 'New' }] });
    const reloaded = openWindow();
    reloaded.persistedState.restore(state);
    expect(reloaded.getNotes()).toEqual({ b: 'New' });
  });

  test('that the recorder never wrote are in the recording of their time, and in no other', () => {
    const first = openWindow();
    first.setMarker('morning', '', NOW_US - 200 * MINUTE_US);
    first.setMarker('now', '');
    const recording = { server: SERVER, fromUs: NOW_US - MINUTE_US, toUs: NOW_US - SECOND_US };
    for (const state of [addServerMarkers({}, recording), openWindow().persistedState.save()])
      expect(state.markers.markers.map(({ id }) => id)).toEqual(['now']);
  });

  test('are not listed on the next day, unless their recording is resumed', () => {
    const first = openWindow();
    first.setMarker('a', 'Kerb');
    vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 13 * 3_600_000);
    const reloaded = openWindow();
    expect(reloaded.getNotes()).toEqual({});
    reloaded.persistedState.restore(first.persistedState.save());
    expect(reloaded.getNotes()).toEqual({ a: 'Kerb' });
  });
});

describe('acknowledgements and pins', () => {
  const CONFIG = {
    alarms: [{ id: 'high', name: 'High', severity: 'warning', kind: 'limit', signal: 'kw', above: 80, latching: true }],
    laps: { source: { kind: 'counter', signal: 'lap' } },
  };
  const SIGNALS = {
    kw: (timeS) => ((timeS > 10 && timeS < 12) || (timeS > 20 && timeS < 22) || timeS > 60 ? 90 : 0),
    lap: (timeS) => Math.floor(timeS / 10),
  };

  async function openWindow({ offsetUs = 0, errorUs = 0, recordedState = {} } = {}) {
    const session = createSession();
    session.startAnalysis(() => new IncrementalAnalysisRunner(session, vi.fn(), openServerEdits(SERVER, vi.fn())));
    const runner = session.analysisRunner;
    runner.configure(CONFIG);
    session.persistedState.restore(recordedState);
    const vehicle = mergeHistory(session, SIGNALS, offsetUs, errorUs);
    const getAnalysis = () => session.analysis.getState().results.get('car').analysis;
    const tickUntil = (assertion) =>
      vi.waitFor(() => {
        session.ticks.emit();
        assertion();
      }, 10_000);
    const getEvents = () => getAnalysis().getAlarmEvents();
    const getLaps = () => getAnalysis().getFinishedLaps();
    await tickUntil(() => expect([getEvents().length, getLaps().length]).toEqual([3, 7]));
    return {
      session,
      tickUntil,
      acknowledge: (...indexes) =>
        runner.acknowledge(
          vehicle,
          indexes.map((index) => getEvents()[index].id),
        ),
      setPinned: (number, isPinned) => runner.setLapPinned(vehicle, getLaps()[number].startUs, isPinned),
      getFlags: () => getEvents().map(({ isAcknowledged }) => isAcknowledged),
      getPinnedNumbers: () =>
        getAnalysis().pinnedLaps.map((atUs) => Math.round((atUs - getLaps()[1].startUs) / 10e6) + 1),
    };
  }

  test.each([
    ['no recording', () => ({})],
    ['a recording that was written before them', (recordedState) => ({ recordedState })],
    ['another vehicle time, with a positive error', () => ({ offsetUs: 3_600e6, errorUs: 5_000 })],
    ['another vehicle time, with a negative error', () => ({ offsetUs: 3_600e6, errorUs: -5_000 })],
  ])('apply after an immediate reload with %s', async (_title, getOptions) => {
    const first = await openWindow();
    const options = getOptions(first.session.persistedState.save());
    first.acknowledge(0, 2);
    first.setPinned(2, true);
    const reloaded = await openWindow(options);
    expect([reloaded.getFlags(), reloaded.getPinnedNumbers()]).toEqual([[true, false, true], [2]]);
  });

  test("stay with their alarms and laps when the server's clock steps", async () => {
    const first = await openWindow();
    first.acknowledge(2);
    first.setPinned(2, true);
    new ServerClockFollower(first.session).update(-10e6, NOW_US);
    await first.tickUntil(() => expect(getValues(openServerEdits(SERVER, vi.fn()).getState())[0].offsetUs).toBe(-10e6));
    for (const { getFlags, getPinnedNumbers } of [first, await openWindow({ errorUs: -10e6 })])
      expect([getFlags(), getPinnedNumbers()]).toEqual([[false, false, true], [2]]);
  });

  test("apply in another window, and an unpinned lap does not return with that window's snapshot", async () => {
    const [first, second] = [await openWindow(), await openWindow()];
    first.acknowledge(1);
    for (const number of [1, 2, 3, 4, 5]) first.setPinned(number, true);
    dispatchStorageEvents();
    await second.tickUntil(() => expect(second.getPinnedNumbers()).toEqual([2, 3, 4, 5]));
    expect(second.getFlags()).toEqual([false, true, false]);
    first.setPinned(3, false);
    const reloaded = await openWindow({ recordedState: second.session.persistedState.save() });
    expect(reloaded.getPinnedNumbers()).toEqual([2, 4, 5]);
  });
});

describe('reference laps from logs', () => {
  const trace = {
    number: 1,
    startUs: 0,
    isFinished: true,
    hasLostData: false,
    distanceM: [0],
    elapsedS: [0],
    signals: [],
  };
  const openWindow = () => createReferenceStore(vi.fn());
  const pinLap = (store, key) => storeReferenceLap(store, key, { label: key, trace });
  const getLabels = ({ laps }) => getValues(laps.getState()).map(({ label }) => label);

  test('do not return when another window pins a lap', () => {
    const first = openWindow();
    pinLap(first, 'a');
    const second = openWindow();
    storeReferenceLap(first, 'a');
    pinLap(second, 'b');
    dispatchStorageEvents();
    expect([first, second, openWindow()].map(getLabels)).toEqual([['b'], ['b'], ['b']]);
  });

  test('of version 1 are migrated, and are the first to be displaced', () => {
    const key = 'pitwall.reference-laps.v1';
    localStorage.setItem(key, releasedStorage.localStorage[key]);
    const [releasedLap] = getValues(openWindow().laps.getState());
    pinLap(openWindow(), 'a');
    expect(getValues(openWindow().laps.getState())).toEqual([releasedLap, { key: 'a', label: 'a', trace }]);
    expect(releasedLap.label).toBe('Endurance, lap 2, 0:03.000');
    for (const label of ['b', 'c', 'd']) pinLap(openWindow(), label);
    expect(getLabels(openWindow())).toEqual(['a', 'b', 'c', 'd']);
  });

  test('with the same file name, vehicle, number and times have the same key only if their samples are equal', () => {
    const lap = { number: 1, startUs: NOW_US - 20e6, endUs: NOW_US - 10e6 };
    const getKey = (speed, storedLaps = []) =>
      getLogLapKey('run.csv', mergeHistory(createSession(), { speed: () => speed }), { ...lap }, storedLaps);
    expect(getKey(30)).toBe(getKey(30));
    expect(getKey(30)).not.toBe(getKey(31));

    const key = '["run.csv","car",1]';
    const getMigratedKey = (lapS) => getKey(30, [{ key, trace: { startUs: lap.startUs, elapsedS: [0, lapS] } }]);
    expect([getMigratedKey(10), getMigratedKey(11)]).toEqual([key, getKey(30)]);
  });
});
